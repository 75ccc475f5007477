import { register } from "node:module";

const [SOURCE, BUILD] = ["../src/", "../dist/"].map((folder) => new URL(folder, import.meta.url).href);
const hook = `export function resolve(name, context, next) {
  const url = name.startsWith(".") ? new URL(name, context.parentURL).href : name;
  return next(url.replace(${JSON.stringify(SOURCE)}, ${JSON.stringify(BUILD)}), context);
}`;
register(`data:text/javascript,${encodeURIComponent(hook)}`);

/** Imports a module under `test/`. Its imports of `src/`, which Node cannot run, get the build. */
export const importFromTests = (path) => import(new URL(`../test/${path}`, import.meta.url));
