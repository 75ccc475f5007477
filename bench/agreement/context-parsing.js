// How many functions does Cppcheck parse alone, and with the declarations in their context?
// usage: npm run bench -- agreement/context-parsing FILE
import { predict } from "../../dist/index.js";

const [data] = process.argv.slice(2);
if (!data) throw new Error("Usage: npm run bench -- agreement/context-parsing FILE");

for (const context of ["none", "real", "shuffled"]) {
  const { rows, flagged, predictions } = await predict({ model: "cppcheck", data, context });
  const parsed = predictions.unparsed.filter((failed) => !failed).length;
  console.log(`${context}: parsed ${parsed} of ${rows} (${((100 * parsed) / rows).toFixed(1)}%), flagged ${flagged}`);
}
