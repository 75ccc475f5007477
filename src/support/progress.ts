/** The library never prints: it reports through these events. */
export type ProgressEvent =
  /** A `passing` note is routine progress, which need not be shown once the result is there. */
  | { type: "note"; message: string; passing?: boolean }
  | { type: "warning"; message: string }
  | { type: "progress"; task: string; done: number; total: number; unit: string };

export type OnProgress = (event: ProgressEvent) => void;
