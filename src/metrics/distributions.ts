/** The point between `low` and `high` at which `isBelow` stops being true. */
export function bisect(isBelow: (x: number) => boolean, low: number, high: number): number {
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    if (isBelow(middle)) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** P(|Z| ≥ |z|) for a standard normal Z: by its power series near 0, and by Laplace's continued fraction further out. */
export function normalTails(z: number): number {
  const x = Math.abs(z);
  const density = Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  let value = x;
  for (let k = 100; k > 0; k--) value = x + (x < 2 ? (value * x * x) / (2 * k + 1) : k / value);
  return x < 2 ? 1 - 2 * density * value : (2 * density) / value;
}

/** The z whose two normal tails hold the probability `p`. */
export function normalDeviate(p: number): number {
  return p >= 1 ? 0 : bisect((z) => normalTails(z) > p, 0, 40);
}

/** By Stirling's series, which needs an argument of 20 or more to reach full precision. */
function logGamma(x: number): number {
  if (x < 20) return logGamma(x + 1) - Math.log(x);
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
}

export function logBinomial(n: number, k: number): number {
  return logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);
}

/** The regularised incomplete beta function Iₓ(a, b), by its continued fraction. `rest` is 1 − x, without the rounding. */
function incompleteBeta(x: number, rest: number, a: number, b: number): number {
  let fraction = 1;
  for (let m = 150; m >= 0; m--) {
    const even = ((m + 1) * (b - m - 1) * x) / ((a + 2 * m + 1) * (a + 2 * m + 2));
    const odd = -((a + m) * (a + b + m) * x) / ((a + 2 * m) * (a + 2 * m + 1));
    fraction = 1 + odd / (1 + even / fraction);
  }
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return Math.exp(a * Math.log(x) + b * Math.log(rest) - logBeta) / (a * fraction);
}

/** P(|T| ≥ |t|) for Student's t. The degrees of freedom may be fractional or infinite. */
export function studentTails(t: number, df: number): number {
  if (df === Infinity || Math.abs(t) === Infinity) return normalTails(t);
  const [x, rest] = [df / (df + t * t), (t * t) / (df + t * t)];
  // The fraction converges quickly only for a small x, and Iₓ(a, b) = 1 − I₁₋ₓ(b, a).
  return x < (df + 2) / (df + 5) ? incompleteBeta(x, rest, df / 2, 0.5) : 1 - incompleteBeta(rest, x, 0.5, df / 2);
}

const criticals = new Map<number, number>();

/** The t within which 95% of Student's distribution lies. */
export function studentCritical(df: number): number {
  const critical = criticals.get(df) ?? bisect((t) => studentTails(t, df) > 0.05, 1.9, 13);
  if (Number.isInteger(df)) criticals.set(df, critical);
  return critical;
}
