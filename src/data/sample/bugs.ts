/** A few statements whose `$SITE` is either `bug` or `fix`. `$FAIL` leaves them early. */
export interface Site {
  code: string;
  bug: string;
  fix: string;
}

export interface BugKind {
  cwe: string;
  /** How a commit message names it. */
  summary: string;
  sites: readonly Site[];
}

export const FILLS_BUFFER = "char $buffer[$size];\n$SITE\n$consume($object, $buffer);";

/**
 * One token gives most of these bugs away. The last three need the code around it, since safe code has their tokens
 * too. Fixes remove about as much text as they add, so that length says nothing of the label.
 */
export const BUG_KINDS: readonly BugKind[] = [
  {
    cwe: "CWE-120",
    summary: "unbounded string copy",
    sites: [
      { code: FILLS_BUFFER, bug: "strcpy($buffer, $text);", fix: "strlcpy($buffer, $text, $size);" },
      {
        code: 'char $buffer[$size] = "$noun ";\n$SITE\n$consume($object, $buffer);',
        bug: "strcpy($buffer + strlen($buffer), $text);",
        fix: "strlcat($buffer, $text, sizeof($buffer));",
      },
    ],
  },
  {
    cwe: "CWE-787",
    summary: "buffer overflow",
    sites: [
      {
        code: FILLS_BUFFER,
        bug: 'sprintf($buffer, "$noun=%s", $text);',
        fix: 'snprintf($buffer, $size, "$noun=%s", $text);',
      },
      {
        code: FILLS_BUFFER,
        bug: 'sprintf($buffer, "%s:%d", $text, $small);',
        fix: 'snprintf($buffer, $size, "%s:%d", $text, $small);',
      },
    ],
  },
  {
    cwe: "CWE-242",
    summary: "unbounded read from the terminal",
    sites: [
      {
        code: 'char $buffer[$size] = "";\n$SITE\n$consume($object, $buffer);',
        bug: "gets($buffer);",
        fix: "fgets($buffer, $size, stdin);",
      },
      {
        code: "char $buffer[$size];\nif ($SITE)\n\t$consume($object, $buffer);",
        bug: "NULL != gets($buffer)",
        fix: "NULL != fgets($buffer, $size, stdin)",
      },
    ],
  },
  {
    cwe: "CWE-193",
    summary: "off-by-one error",
    sites: [
      {
        code: "int $buffer[$size];\nfor (int $index = 0; $SITE; $index++)\n\t$buffer[$index] = $small;\n$consume($object, $buffer);",
        bug: "$index <= $size",
        fix: "$index < $size",
      },
      {
        code: "int $buffer[$size] = {0};\nif ($SITE)\n\t$buffer[$object->$length] = $small;\n$consume($object, $buffer);",
        bug: "$object->$length <= $size",
        fix: "$object->$length < $size",
      },
    ],
  },
  {
    cwe: "CWE-190",
    summary: "integer overflow in an allocation",
    sites: [
      {
        code: "long *$pointer = $SITE;\nif (!$pointer)\n\t$FAIL\nattach($object, $pointer);",
        bug: "(long *)malloc($object->$length * sizeof(long))",
        fix: "calloc($object->$length, sizeof(long))",
      },
      {
        code: "int *$pointer = $SITE;\nif ($pointer)\n\tattach($object, $pointer);",
        bug: "realloc(NULL, $object->$length * sizeof(int))",
        fix: "calloc($object->$length, sizeof(int))",
      },
    ],
  },
  {
    cwe: "CWE-78",
    summary: "shell command injection",
    sites: [
      {
        code: "if ($SITE)\n\t$FAIL",
        bug: '0 != system(concat("test -e ", $text))',
        fix: "0 != access($text, F_OK)",
      },
      {
        code: "$SITE\n$action($object);",
        bug: 'system(concat("logger -p user.info ", $text));',
        fix: 'syslog(LOG_INFO, "%s", $text);',
      },
    ],
  },
  {
    cwe: "CWE-377",
    summary: "race on a temporary file",
    sites: [
      {
        code: 'char $buffer[] = "/tmp/$noun.XXXXXX";\n$SITE',
        bug: "mktemp($buffer);\n$object->fd = creat($buffer, 0600);",
        fix: "$object->fd = mkstemp($buffer);",
      },
      {
        code: 'char $buffer[] = "/tmp/$type.XXXXXX";\n$SITE\n$consume($object, $buffer);',
        bug: "if (!mktemp($buffer) || mkdir($buffer, 0700) != 0)\n\t$FAIL",
        fix: "if (!mkdtemp($buffer))\n\t$FAIL",
      },
    ],
  },
  {
    cwe: "CWE-732",
    summary: "world-writable file",
    sites: [
      { code: "if (fchmod($object->fd, $SITE) != 0)\n\t$FAIL", bug: "0777", fix: "0700" },
      { code: '$object->fd = creat("$noun.conf", 0600);\nfchmod($object->fd, $SITE);', bug: "0777", fix: "0644" },
    ],
  },
  {
    cwe: "CWE-134",
    summary: "format string taken from input",
    sites: [
      { code: "if ($object->verbose)\n\t$SITE", bug: "fprintf(stderr, $text);", fix: "fputs($text, stderr);" },
      { code: "$SITE\n$action($object);", bug: "syslog(LOG_INFO, $text);", fix: 'syslog(LOG_INFO, "%s", $text);' },
    ],
  },
  {
    cwe: "CWE-416",
    summary: "use after free",
    sites: [
      {
        code: "char *$pointer = strdup($text);\nif (!$pointer)\n\t$FAIL\n$SITE",
        bug: "free($pointer);\n$consume($object, $pointer);",
        fix: "$consume($object, $pointer);\nfree($pointer);",
      },
    ],
  },
  {
    cwe: "CWE-476",
    summary: "NULL pointer dereference",
    sites: [
      {
        code: "const char *$pointer = strchr($text, '=');\n$SITE",
        bug: "$consume($object, $pointer + 1);",
        fix: "if ($pointer)\n\t$consume($object, $pointer + 1);",
      },
      {
        code: "struct $type *$pointer = lookup($text);\n$SITE",
        bug: "$pointer->$counter++;",
        fix: "if (!$pointer)\n\t$FAIL\n$pointer->$counter++;",
      },
    ],
  },
];
