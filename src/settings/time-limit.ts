const WITH_DAYS = /^(?<days>\d+)-(?<hours>\d+)(:(?<minutes>\d+)(:(?<seconds>\d+))?)?$/;
const WITHOUT_DAYS = /^((?<hours>\d+):(?=\d+:))?(?<minutes>\d+)(:(?<seconds>\d+))?$/;

/** The seconds of one of Slurm's times: `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. NaN for any other text. */
export function secondsOf(time: string): number {
  if (/^(unlimited|infinite)$/i.test(time)) return Number.POSITIVE_INFINITY;
  const parts = (WITH_DAYS.exec(time) ?? WITHOUT_DAYS.exec(time))?.groups;
  if (!parts) return Number.NaN;
  const part = (name: string) => Number(parts[name] ?? 0);
  return ((part("days") * 24 + part("hours")) * 60 + part("minutes")) * 60 + part("seconds");
}
