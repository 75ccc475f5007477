/** The library never prints: it reports through these events. */
export type ProgressEvent =
  | { type: "note"; message: string }
  | { type: "warning"; message: string }
  | { type: "progress"; task: string; done: number; total: number; unit: string };

export type OnProgress = (event: ProgressEvent) => void;
