import type { Define } from './define.ts';

export const defineDriftCommands: Define = () => {};
