// The library's whole public API. Each name here is kept in every later release.
export { CadastreError } from './errors.ts';
export type { Finding } from './findings/reported.ts';
export type { GeneratedFile } from './generate/built-in.ts';
export { generate, type LoadedTopology, loadTopology, type ReviewOptions, review, validate } from './library.ts';
export type { Change, Risk } from './review/change.ts';
export { type MarkdownOptions, reviewMarkdown } from './review/markdown.ts';
export type { Review, TopologyReview } from './review/result.ts';
export type { Node, Topology } from './topology/topology.ts';
