/** Beyond this many edits the search stops, since its time grows with their square. */
const MAX_EDITS = 5000;

/** How many items two sequences share before they differ or one ends. */
export function commonPrefix<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let length = 0;
  while (length < a.length && length < b.length && a[length] === b[length]) length++;
  return length;
}

/** The fewest removals plus insertions that turn `a` into `b`, up to `MAX_EDITS`, by Myers' O(ND) algorithm. */
export function editDistance<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  const limit = Math.min(a.length + b.length, MAX_EDITS);
  const furthest = new Int32Array(2 * limit + 3); // the place in `a` reached on each diagonal
  for (let edits = 0; edits < limit; edits++) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const k = diagonal + limit + 1;
      const inserts = diagonal === -edits || (diagonal !== edits && furthest[k - 1] < furthest[k + 1]);
      let x = inserts ? furthest[k + 1] : furthest[k - 1] + 1;
      while (x < a.length && x - diagonal < b.length && a[x] === b[x - diagonal]) x++;
      if (x >= a.length && x - diagonal >= b.length) return edits;
      furthest[k] = x;
    }
  }
  return limit;
}
