import {
  JUDGE_KINDS,
  REVIEW_COLUMNS,
  type ReviewItem,
  type ReviewItems,
  WHAT_IS_VULNERABLE,
} from "../../records/review-item.js";
import { counted } from "../../support/text.js";
import { withCweName } from "../cwe-names.js";
import { diffHtml } from "./diff-html.js";
import { type Html, html } from "./markup.js";
import { offlinePage } from "./offline-page.js";

/** No change is cut from the diff, since the judge's answer may rest on any of them. */
function changesHtml(before: string, after: string): Html {
  const whole = (text: string) => ({ text, start: 0, line: 1, totalLength: text.length });
  const hunks = [{ vulnerable: whole(before), fixed: whole(after) }];
  return diffHtml({ hunks, allChanges: true, stops: [] }, [], ["version before the commit", "version after it"]);
}

/** Each line with its end, and without the carriage return of a Windows file. */
const linesOf = (text: string) => text.replaceAll("\r\n", "\n").split(/(?<=\n)/);

function itemHtml({ id, label, func, partner, project, commit, message, cves, cwe, advisory }: ReviewItem): Html {
  const [claim, version] = label === 1 ? ["vulnerable", "before"] : ["not vulnerable", "after"];
  const facts = {
    Project: project,
    Commit: commit,
    CVE: cves.join(", "),
    CWE: cwe.map(withCweName).join(", "),
    Advisory: advisory,
  };
  const diff = partner !== null && (label === 1 ? changesHtml(func, partner) : changesHtml(partner, func));
  return html`<article data-item="${id}" hidden>
    <p class="headline">The dataset says that this function is <b>${claim}</b>. Is that right?</p>
    <p>${diff ? html`You are judging the version <b>${version}</b> the commit.` : "The dataset has no other version of it."}</p>
    <dl>${Object.entries(facts).map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>
    <h3>Commit message</h3>${message ? html`<pre>${linesOf(message)}</pre>` : html`<p>The dataset has none.</p>`}
    ${diff && html`<h3>What the commit changes</h3>${diff}`}
    <h3>The function${diff && `, ${version} the commit`}</h3>
    <pre class="numbered">${linesOf(func).map((line) => html`<span>${line}</span>`)}</pre>
  </article>`;
}

const RULES = html`<p>${WHAT_IS_VULNERABLE} Answer:</p>
  <ul>
    <li><b>Right</b> if the label is true of this function.</li>
    <li><b>Wrong</b> if it is not, and say why. For example, a function that is called vulnerable may only have been
      tidied by a commit that fixed another, or one that is called not vulnerable may still have a flaw.</li>
    <li><b>Cannot tell</b> if what is shown does not decide it.</li>
  </ul>`;

const START = html`<form id="start">
  <p>You will see one function at a time, with the label that the dataset gives it.</p>
  ${RULES}
  <p><label>Your name <input id="name" name="name" required pattern=".*\\S.*" autocomplete="off"></label></p>
  <p>Who is judging?
    ${JUDGE_KINDS.map((kind) => html`<label><input type="radio" name="kind" value="${kind}" required> A ${kind}</label> `)}
  </p>
  <button>Start</button>
  <p class="small-print">Your answers stay in this browser, under your name: give the same name to carry on.
    Nothing is sent anywhere. When you have finished, save the CSV file and send it back.</p>
</form>`;

const CONTROLS = html`<div id="controls">
  <div>
    <button id="right">Right <kbd>R</kbd></button>
    <button id="wrong">Wrong <kbd>W</kbd></button>
    <button id="cannot-tell">Cannot tell from this code <kbd>C</kbd></button>
  </div>
  <form id="why" hidden>
    <input id="reason" aria-label="Why is the label wrong?" placeholder="Why is the label wrong?" required pattern=".*\\S.*" autocomplete="off">
    <button>Done <kbd>Enter</kbd></button>
  </form>
  <div>
    <button id="back">Back <kbd>←</kbd></button>
    <button id="next">Next <kbd>→</kbd></button>
    <button id="save">Save CSV <kbd>S</kbd></button>
    <output id="progress"></output>
  </div>
</div>`;

/** A page on which people judge labels, one at a time, and save their answers as a review file. */
export function judgingPage({ review, dataset, items }: ReviewItems): string {
  const title = `Judge ${counted(items.length, "label")} of ${dataset}`;
  const body = html`<header><p class="kind">vulnassay review</p><h1>${title}</h1></header>
    <noscript><p class="callout">This page needs JavaScript. Open it in a browser.</p></noscript>
    <p id="unstored" class="callout" role="alert" hidden>This browser cannot store your answers.
      Save the CSV file before you reload or close the page, or they will be lost.</p>
    ${START}
    <main id="judging" data-review="${review}" data-columns="${REVIEW_COLUMNS.join(",")}" hidden>
      <p class="subtitle"><span id="judge"></span> <button id="leave">Change judge</button>
        <label class="whole">Go to item <input id="place" type="number" min="1" max="${items.length}"></label></p>
      <details><summary>How to judge</summary>${RULES}</details>
      <p id="finished" class="callout" hidden>You have answered every item. Save the CSV file and send it back.</p>
      ${items.map(itemHtml)}${CONTROLS}
    </main>`;
  return offlinePage(title, body, ["theme", "page", "diff", "judging"], ["judging"]);
}
