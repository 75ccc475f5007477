import { z } from "zod";

/** The version of every stored format. */
export const FORMAT_VERSION = 1;

export const formatVersion = z.literal(FORMAT_VERSION, {
  error: `this release reads format version ${FORMAT_VERSION}; a later one may have written the file`,
});
