import type { Define } from './define.ts';

export const defineClusterCommands: Define = () => {};
