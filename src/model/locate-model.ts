import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { downloadSnapshot, type Snapshot } from "../hub/download-snapshot.js";
import { isRepoId } from "../hub/hub-cache.js";
import { RepoNotFoundError } from "../hub/hub-request.js";
import { isOffline } from "../hub/hub-settings.js";
import { MODEL_RECORD_FILE } from "../records/model-record.js";
import { editDistance } from "../support/edit-distance.js";
import { InputError, messageOf } from "../support/errors.js";
import { hashFile, hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { TOKENIZER_SETTINGS_FILES, VOCABULARY_FILE_SETS } from "../tokenizer/read-tokenizer.js";
import { readEncoderConfig } from "./architectures/architectures.js";
import { isShardIndex, readShardIndex } from "./checkpoint/shards.js";
import { ADAPTER_CONFIG_FILE, ADAPTER_WEIGHT_FILES, readAdapterConfig, type SavedAdapters } from "./peft-folder.js";

interface ModelFiles {
  /** The hub id, with aliases resolved, or the folder's absolute path. */
  name: string;
  /** Its own files. */
  folder: string;
  /** This and `tokenizerFolder` equal `folder`, unless adapters take those files from their base model. */
  configFolder: string;
  tokenizerFolder: string;
  /** The hub's commit, or a hash of the folder's config, tokenizer and, when they were asked for, weights. */
  revision: string;
  /** The weights' one file, or the index of their shards. */
  weights: string | null;
  /** When this is set, `weights` are those of the adapters' base model. */
  adapters: SavedAdapters | null;
}

/** What one folder or repository holds. */
interface OwnFiles extends Pick<ModelFiles, "name" | "folder" | "revision" | "weights"> {
  files: string[];
}

interface LocateOptions {
  /** Without weights, only a tokenizer is required, and nothing large is downloaded or hashed. */
  weights: boolean;
  onProgress?: OnProgress;
}

const ALIASES = new Map([
  ["codebert", "microsoft/codebert-base"],
  ["graphcodebert", "microsoft/graphcodebert-base"],
  ["unixcoder", "microsoft/unixcoder-base"],
  ["modernbert", "answerdotai/ModernBERT-base"],
  ["codet5", "Salesforce/codet5-base"],
]);

/** The hub's oldest models have ids with no owner. These are the families among them that can be fine-tuned. */
const OWNERLESS_ID = /^(bert|roberta|distilroberta|t5)-/;
/** A name within this edit distance of an alias is taken for a typo. */
const MAX_SLIP = 3;

const WHOLE_WEIGHTS = ["model.safetensors", "pytorch_model.bin"];
const WEIGHT_FILES = [...WHOLE_WEIGHTS, ...WHOLE_WEIGHTS.map((file) => `${file}.index.json`)];

/**
 * A model's name in a form that means the same in any working folder: an alias as its hub id, a folder as its absolute
 * path. A folder named like an alias counts only if it holds a model, since it may hold results. Touches no network.
 */
export function modelSource(model: string): string {
  const [name, ...revision] = model.split("@");
  const id = ALIASES.get(name.toLowerCase());
  if (id && !existsSync(join(model, "config.json"))) return [id, ...revision].join("@");
  return existsSync(model) || !isRepoId(name) ? resolve(model) : model;
}

/** Refuses a name that is neither an alias, an existing folder nor shaped like a hub id. Touches no network. */
export function checkModelName(model: string): void {
  const source = modelSource(model);
  const [id] = source.split("@");
  if (source === resolve(source)) checkFolder(source);
  else if (!id.includes("/") && !OWNERLESS_ID.test(id)) {
    throw new InputError(
      `The model "${model}" is neither a short name, a folder nor a hub id of the form owner/name. ${aliasAdvice(id)}`,
    );
  }
}

function aliasAdvice(name: string): string {
  const aliases = [...ALIASES.keys()];
  const edits = (alias: string) => editDistance(alias, name.toLowerCase());
  const nearest = aliases.reduce((a, b) => (edits(b) < edits(a) ? b : a));
  return `${edits(nearest) <= MAX_SLIP ? `Did you mean "${nearest}"? ` : ""}Short names: ${aliases.join(", ")}.`;
}

/** Finds a model's files: in a folder, or on the hub as `id` or `id@revision`, downloading only those that are read. */
export async function locateModel(model: string, options: LocateOptions): Promise<ModelFiles> {
  const { files, ...own } = await locateOwn(model, options);
  if (!own.weights || !files.includes(ADAPTER_CONFIG_FILE)) {
    return { ...own, configFolder: own.folder, tokenizerFolder: own.folder, adapters: null };
  }
  const { rank, scale, ...named } = await readAdapterConfig(own.folder);
  const base = await locateBase(own.name, named.base, named.revision, options);
  const holderOf = (fileSets: string[][]) =>
    fileSets.some((set) => set.every((file) => files.includes(file))) ? own.folder : base.folder;
  return {
    ...own,
    configFolder: holderOf([["config.json"]]),
    tokenizerFolder: holderOf(VOCABULARY_FILE_SETS),
    revision: hashOf([own.revision, base.revision]),
    weights: base.weights,
    adapters: { rank, scale, weights: own.weights },
  };
}

/** The model that some adapters were trained on, as it was then. */
async function locateBase(name: string, base: string, revision: string | null, options: LocateOptions) {
  const isFolder = isAbsolute(modelSource(base));
  const refuse = (cause: string) =>
    new InputError(`${name} holds adapters for ${base}, as its ${ADAPTER_CONFIG_FILE} says. ${cause}`);
  const pinned = isFolder || !revision ? base : `${base}@${revision}`;
  const found = await locateOwn(pinned, options).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw refuse(`${error.message} If it has moved, edit base_model_name_or_path there.`);
  });
  if (found.files.includes(ADAPTER_CONFIG_FILE))
    throw refuse("That holds adapters too, and a base must be a whole model.");
  if (isFolder && revision?.length === found.revision.length && revision !== found.revision) {
    throw refuse("The files there have changed since the training, so the scores would be wrong. Restore them.");
  }
  return found;
}

async function locateOwn(model: string, { weights, onProgress }: LocateOptions): Promise<OwnFiles> {
  const name = modelSource(model);
  if (name === resolve(name)) return locateFolder(name, weights);
  const [id, revision] = name.split("@");
  const collect = async (snapshot: Snapshot): Promise<OwnFiles> => {
    const found = await collectFiles(name, snapshot, weights);
    return { name, folder: snapshot.folder, revision: snapshot.commit, ...found };
  };
  return downloadSnapshot({ type: "model", id }, revision || "main", collect, onProgress).catch((error: unknown) => {
    const maybeMistyped = error instanceof InputError && isOffline() && !id.includes("/");
    if (!(error instanceof RepoNotFoundError || maybeMistyped)) throw error;
    throw new InputError(`${error.message} There is no folder ${model} either. ${aliasAdvice(id)}`);
  });
}

function checkFolder(folder: string): void {
  if (!existsSync(folder)) throw new InputError(`There is no model folder ${folder}. Name a folder or a hub id.`);
  if (!statSync(folder).isDirectory()) {
    throw new InputError(`${folder} is a file. Name the folder that holds the model's config.json and tokenizer.`);
  }
}

async function locateFolder(folder: string, withWeights: boolean): Promise<OwnFiles> {
  checkFolder(folder);
  const fetch = async (file: string) => (existsSync(join(folder, file)) ? join(folder, file) : null);
  const { files, weights } = await collectFiles(folder, { folder, fetch, cacheOnly: null }, withWeights);
  const hashed = async (file: string) => [file, await hashFile(join(folder, file))];
  const hashes = await Promise.all(files.map(hashed)).catch((error: unknown) => {
    throw new InputError(`Cannot read the model in ${folder}: ${messageOf(error)}`);
  });
  return { name: folder, folder, revision: hashOf(hashes), weights, files };
}

/**
 * Fetches the files that are read. Optional ones come first: offline, a cached vocabulary then proves that they were
 * asked for.
 */
async function collectFiles(name: string, source: Omit<Snapshot, "commit">, withWeights: boolean) {
  const files: string[] = [];
  const take = async (file: string): Promise<boolean> => {
    const found = (await source.fetch(file)) !== null;
    if (found) files.push(file);
    return found;
  };
  const missing = (what: string) =>
    new InputError(
      source.cacheOnly
        ? `The cached copy of ${name} has no ${what}, and ${source.cacheOnly}. Run once with access to the hub.`
        : `${name} has no ${what}. A model needs what save_pretrained writes for it and for its tokenizer.`,
    );

  const isAdapter = withWeights && (await take(ADAPTER_CONFIG_FILE));
  if (!(await take("config.json")) && withWeights && !isAdapter) throw missing("config.json");
  // An unsupported model is refused before its weights are downloaded.
  if (withWeights) await (isAdapter ? readAdapterConfig : readEncoderConfig)(source.folder);
  if (withWeights) await source.fetch(MODEL_RECORD_FILE);
  for (const file of TOKENIZER_SETTINGS_FILES) await take(file);
  if (!(await takeVocabulary(take)) && !isAdapter) {
    throw missing("tokenizer (tokenizer.json, vocab.json with merges.txt, or vocab.txt)");
  }
  if (!withWeights) return { files, weights: null };
  // Every format holds the same weights, so one that is already here is preferred to a download.
  const forms = isAdapter ? ADAPTER_WEIGHT_FILES : WEIGHT_FILES;
  const atHand = forms.filter((file) => existsSync(join(source.folder, file)));
  let weights: string | undefined;
  for (const file of [...atHand, ...forms]) if (!weights && (await take(file))) weights = file;
  if (!weights && isAdapter) throw missing(ADAPTER_WEIGHT_FILES[0]);
  if (!weights) throw missing(`weights (${WHOLE_WEIGHTS.join(" or ")}, or an index of their shards)`);
  const path = join(source.folder, weights);
  for (const shard of isShardIndex(path) ? (await readShardIndex(path)).keys() : []) {
    if (!(await take(shard))) throw missing(`${shard}, a shard that ${weights} names`);
  }
  return { files, weights: path };
}

/** Takes the first vocabulary that has all its files, if there is one. */
async function takeVocabulary(take: (file: string) => Promise<boolean>): Promise<boolean> {
  for (const fileSet of VOCABULARY_FILE_SETS) {
    let found = 0;
    while (found < fileSet.length && (await take(fileSet[found]))) found++;
    if (found === fileSet.length) return true;
  }
  return false;
}
