/** The commands that need neither git nor a cluster, and so fit in a bundle that loads in a few milliseconds. */
export const QUICK_COMMANDS: readonly string[] = ['validate', 'show', 'generate', 'diff'];

/** A false answer costs only speed: the full bundle runs every command. */
export function isQuickCommand(args: readonly string[]): boolean {
  return QUICK_COMMANDS.includes(args[args[0] === '-C' ? 2 : 0] ?? '');
}
