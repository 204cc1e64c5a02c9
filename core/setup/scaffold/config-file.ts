import { yamlString } from '../../base/yaml/write.ts';
import { CONFIG_FILE, FORMAT } from '../../model/config/config.ts';
import { schemaLine } from './editor-schema.ts';

/** The text of a new cadastre.yaml. The installs of the topologies in `checked` check their impact. */
export function newConfigText(checked: readonly string[] = []): string {
  const header = `${schemaLine('cadastre', CONFIG_FILE)}format: ${FORMAT}\n`;
  if (checked.length === 0) return header;
  const lines = [
    '# The install workflow needs allow-destructive where "cadastre impact" is blocked.',
    'installs:',
    ...checked.map((name) => `  ${checkedInstall(name)}`),
  ];
  return `${header}\n${lines.join('\n')}\n`;
}

/** An entry of `installs` that turns `check_impact` on. */
export function checkedInstall(topology: string): string {
  return `${yamlString(topology)}: { check_impact: true }`;
}
