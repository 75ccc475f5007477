/** A setting's name as a flag or a file spells it: `maxLength` is `max-length`. */
export function flagName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
