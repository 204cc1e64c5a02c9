import type { Define } from './define.ts';

export const defineConvergeCommands: Define = () => {};
