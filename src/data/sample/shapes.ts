import type { SplitName } from "../row.js";

/** A function around `$BODY`, which may use `$object` and `$text`, and leaves early by `fail`. */
export interface Shape {
  signature: string;
  code: string;
  fail: string;
}

const PARAMETERS = "struct $type *$object, const char *$text";
const REVERSED = "const char *$text, struct $type *$object";

const train: readonly Shape[] = [
  { signature: `int $verb_$noun(${PARAMETERS})`, code: "$BODY\nreturn 0;", fail: "return -1;" },
  { signature: `static void $type_$verb(${REVERSED})`, code: "$BODY\n$action($object);", fail: "return;" },
  {
    signature: `static int $verb_$noun(${PARAMETERS})`,
    code: "if (!$predicate($object))\n\treturn -$errno;\n$BODY\nreturn 0;",
    fail: "return -$errno;",
  },
  {
    signature: `bool $type_$verb(${PARAMETERS})`,
    code: "assert($text != NULL);\n$BODY\nreturn true;",
    fail: "return false;",
  },
  {
    signature: `void $verb_$noun(${PARAMETERS})`,
    code: "lock($object);\n$BODY\nout:\nunlock($object);",
    fail: "goto out;",
  },
  {
    signature: `int $verb_$type(${REVERSED})`,
    code: "int $result = -1;\n$BODY\n$result = 0;\ndone:\nreturn $result;",
    fail: "goto done;",
  },
  {
    signature: "static void on_$noun(void *data, const char *$text)",
    code: "struct $type *$object = data;\n$BODY",
    fail: "return;",
  },
  {
    signature: `void $verb_all(${PARAMETERS})`,
    code: "while ($object != NULL) {\n\t$BODY\n\t$object = $object->next;\n}",
    fail: "break;",
  },
  {
    signature: "int $verb_$noun(struct $type *$object)",
    code: "const char *$text = $object->label;\n$BODY\nreturn $object->$counter;",
    fail: "return -1;",
  },
  {
    signature: `static int $noun_$verb(${PARAMETERS})`,
    code: "if ($object->flags & $flag) {\n\t$BODY\n}\nreturn 1;",
    fail: "return 0;",
  },
  {
    signature: "struct $type *$verb_$noun(const char *$text)",
    code: "struct $type *$object = current();\n$BODY\nreturn $object;",
    fail: "return NULL;",
  },
  {
    signature: `void $type_$verb(${PARAMETERS}, int mode)`,
    code: "switch (mode) {\ncase $small: {\n\t$BODY\n\tbreak;\n}\n}",
    fail: "return;",
  },
  {
    signature: "void $verb_args(struct $type *$object, char **argv)",
    code: "for (; *argv; argv++) {\n\tconst char *$text = *argv;\n\t$BODY\n}",
    fail: "continue;",
  },
  {
    signature: `size_t $verb_$noun(${REVERSED})`,
    code: "if ($text == NULL || !*$text)\n\treturn 0;\n$BODY\nreturn strlen($text);",
    fail: "return 0;",
  },
  {
    signature: `static bool try_$verb(${PARAMETERS})`,
    code: "do {\n\t$BODY\n} while (!$predicate($object));\nreturn true;",
    fail: "return false;",
  },
  {
    signature: "int $type_$verb(struct $type *$owner, const char *$text)",
    code: "struct $type *$object = $owner->next;\nif (!$object)\n\treturn -$errno;\n$BODY\nreturn 0;",
    fail: "return -1;",
  },
  {
    signature: `void $noun_$verb(${PARAMETERS})`,
    code: "if ($predicate($object)) {\n\t$action($object);\n} else {\n\t$BODY\n}",
    fail: "return;",
  },
  {
    signature: `static int do_$verb(${PARAMETERS})`,
    code: "$BODY\nint $result = $predicate($object);\nif ($result < 0)\n\t$action($object);\nreturn $result;",
    fail: "return -$errno;",
  },
];

const valid: readonly Shape[] = [
  {
    signature: `void $verb_$type(${PARAMETERS}, bool force)`,
    code: "if (force || $predicate($object)) {\n\t$BODY\n}",
    fail: "return;",
  },
  {
    signature: `static int $noun_$verb(${REVERSED})`,
    code: "$BODY\nreturn 0;\nfail:\n$action($object);\nreturn -$errno;",
    fail: "goto fail;",
  },
  {
    signature: "bool $verb_$noun(struct $type *$object, char **argv)",
    code: "const char *$text = argv[0];\nif (!$text)\n\treturn false;\n$BODY\nreturn true;",
    fail: "return false;",
  },
  {
    signature: `int $verb_$noun(${REVERSED})`,
    code: "while ($object->$counter < $small) {\n\t$object->$counter += 1;\n\t$BODY\n}\nreturn 0;",
    fail: "return -1;",
  },
  {
    signature: "static void $verb_$noun(const char *$text)",
    code: "struct $type *$object = next_open();\nif ($object != NULL) {\n\t$BODY\n}",
    fail: "return;",
  },
];

const test: readonly Shape[] = [
  {
    signature: `static void $verb_$type(${REVERSED})`,
    code: "for (; $object; $object = $object->next) {\n\t$BODY\n}",
    fail: "continue;",
  },
  {
    signature: `int $noun_$verb(${PARAMETERS})`,
    code: "int $result = $predicate($object);\nif ($result == 0)\n\treturn $result;\n$BODY\nreturn 1;",
    fail: "return -$errno;",
  },
  {
    signature: "void *$type_$verb(void *data)",
    code: "struct $type *$object = current();\nconst char *$text = data;\n$BODY\nreturn NULL;",
    fail: "return data;",
  },
  {
    signature: `static bool $verb_$noun(${PARAMETERS})`,
    code: "if (*$text != 0) {\n\t$BODY\n\treturn true;\n}\nreturn false;",
    fail: "return false;",
  },
  {
    signature: `void $verb_$noun(int mode, ${PARAMETERS})`,
    code: "if (mode == $small)\n\treturn;\n$BODY\n$object->flags = mode;",
    fail: "return;",
  },
  {
    signature: `const char *$verb_$type(${REVERSED})`,
    code: "assert($predicate($object));\n$BODY\nreturn $text;",
    fail: "return NULL;",
  },
  {
    signature: `int $type_$verb(${PARAMETERS})`,
    code: "do {\n\t$BODY\n} while (0);\nreturn $object->$counter != 0;",
    fail: "break;",
  },
];

/** No shape is in two splits. */
export const SHAPES: Readonly<Record<SplitName, readonly Shape[]>> = { train, valid, test };
