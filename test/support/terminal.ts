import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { CLI, type Workspace } from './workspace.ts';

export const KEYS = { enter: '\r', up: '\u001b[A', down: '\u001b[B', interrupt: '\u0003' };

// Runs its arguments on a pseudo-terminal, and relays the keys and the screen.
const RELAY = `
import os, pty, sys
command = ['sh', '-c', 'stty cols "$1" rows 50 && shift && exec "$@"', 'sh', *sys.argv[1:]]
code = os.waitstatus_to_exitcode(pty.spawn(command))
sys.exit(code if code >= 0 else 128 - code)
`;

/** Runs `cadastre` on a real pseudo-terminal, as a person would. The suite needs `python3`. */
export function onTerminal(
  repo: Workspace,
  args: string[],
  env: Record<string, string> = {},
  columns = 200,
) {
  const relayed = ['-c', RELAY, String(columns), process.execPath, CLI, ...args];
  const child = execa(...repo.command('python3', relayed), {
    cwd: repo.root,
    env: { ...repo.env, TERM: 'xterm-256color', ...env },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill());
  let raw = '';
  let seen = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    raw += chunk;
  });
  const screen = () => stripVTControlCharacters(raw).replaceAll('\r', '');

  /** Waits until `text` is shown after whatever was last waited for. */
  async function waitFor(text: string) {
    await vi.waitFor(
      () => {
        const at = screen().indexOf(text, seen);
        if (at < 0) throw new Error(`The terminal does not show "${text}":\n${screen()}`);
        seen = at + text.length;
      },
      { timeout: 90_000, interval: 25 },
    );
  }

  return {
    waitFor,
    /** Waits for a question, then presses keys. */
    async answer(question: string, keys: string) {
      await waitFor(question);
      child.stdin.write(keys);
    },
    /** Waits for the command to end. `raw` still has its colours. */
    async finished() {
      const { exitCode } = await child;
      return { exitCode, screen: screen(), raw };
    },
  };
}
