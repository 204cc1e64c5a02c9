import type { Define } from './define.ts';

export const defineReviewCommands: Define = () => {};
