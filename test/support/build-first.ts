import { execa } from 'execa';

/** Tests run the bundles that users run, so these are built first. */
export default async function buildFirst() {
  await execa('tsx', ['scripts/build.ts'], { preferLocal: true, stdio: 'inherit' });
}
