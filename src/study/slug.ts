/** Text as part of a file's name. */
export function slug(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[.-]+/, "")
      .slice(0, 60) || "unnamed"
  );
}
