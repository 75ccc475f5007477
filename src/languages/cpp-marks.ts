import { c } from "./c/c.js";

/** Code without comments, directives or the contents of literals, and with one space around each token. */
function spaced(source: string): string {
  const tokens: string[] = [];
  for (const lexer = c.lexer(source); lexer.nextCode(); ) {
    if (!lexer.inDirective) tokens.push(lexer.kind === "string" || lexer.kind === "character" ? '""' : lexer.text());
  }
  return ` ${tokens.join(" ")} `;
}

/** C may use `new` or `template` as a name, and `::` in assembly, so each mark includes what surrounds it. */
const MARKS = [
  /(?<!:) :: [\w~*]/,
  / (?:template|(?:static|reinterpret|const|dynamic)_cast) < /,
  /(?<! (?:struct|union|enum)) (?:new|delete|throw|operator|using|namespace|class|virtual|explicit|typename) [\w"]/,
  / (?:nullptr|delete \[ \]|try \{|throw ;|(?:public|protected|private) : \w+ \w+ \() /,
  // A reference, as in `Item &item = …`, a deduced type, and a loop over a range
  /[;{}(] (?:const )?\w+ (?:const )?&&? \w+ = /,
  / auto (?:[*&]|\w+ =)/,
  / for \( [^;?()]* : /,
  // A template's arguments, as in `vector<int> v` or `get<Item>(…)`
  /\w < (?:\w+ |[*,<] )+>>? (?:[*&] )?(?:\w+ [;=({]|\( )/,
  // A lambda, and an object that is made from a literal. A word in capitals may be a macro before a call
  /(?:[=(,]|return) \[ [\w &=,]*\] [({]/,
  /[;{}] (?!(?:else|return|do|case|_*asm_*|[A-Z\d_]+) )\w+ \w+ \( [\d"]/,
];

/** References, templates, default arguments, operators, destructors, and what follows a method's parameters. */
const SIGNATURE_MARKS =
  /[\w*] &&? |\w < |\w = [^{]| operator [^\w,)]|^ ~ |\) (?:const|noexcept|override|final|throw|:|->) /;

/** An old-style signature, which declares its parameters after the parenthesis, is C's alone and gives "". */
function signatureOf(code: string): string {
  return /^[^;{]*\{/.exec(code)?.[0] ?? "";
}

/** Whether code holds something that C cannot parse and C++ can. */
export function hasCppMark(source: string): boolean {
  const code = spaced(source);
  return MARKS.some((mark) => mark.test(code)) || SIGNATURE_MARKS.test(signatureOf(code));
}

const MEMBER =
  /^ (?:(?:explicit|inline|virtual|constexpr) )*(?:~ (\w+) \(|(\w+) \((?:(?!\) \w).)*\) (?:noexcept )?: |operator \w)/;

/** A constructor, destructor or conversion that was defined in its class is a function only there. No line moves. */
export function insideItsClass(func: string): string {
  const member = MEMBER.exec(signatureOf(spaced(func)));
  return member ? `struct ${member[1] ?? member[2] ?? "Class"} { ${func}\n};` : func;
}
