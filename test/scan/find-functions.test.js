import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findFunctions } from "../../src/languages/c/find-functions.js";

const spans = ({ functions }) => functions.map(({ name, line, endLine }) => `${name} ${line}-${endLine}`);

async function found(source) {
  const parsed = await findFunctions(source);
  expect(parsed.fault).toBeNull();
  return spans(parsed);
}

describe("a definition's name", () => {
  it.each([
    ["static const char *name_of(struct item *item) { return 0; }", "name_of"],
    ["void (*signal(int number, void (*handler)(int)))(int) { return 0; }", "signal"],
    ["int (isalpha)(int c) { return 0; }", "isalpha"],
    ["static void (PNGCBAPI warn)(png_structp png, const char *text) { say(text); }", "warn"],
    ["int (WINAPI *handler(void))(int) { return 0; }", "handler"],
    ["int (CRC32)(int c) { return 0; }", "CRC32"],
    ["int size(DATA *data) [[gnu::pure]] { return 0; }", "size"],
    ["int (*rows(void))[4] { return 0; }", "rows"],
    ["main() { }", "main"],
    ["struct point origin(void) { }", "origin"],
    ["struct class *new(struct class *this, int template) { }", "new"],
    ["static int delete(int key) { }", "delete"],
    ["int größe(void) { }", "größe"],
    ["int Reader<T, 2>::Part::read(int n) const noexcept(true) { }", "Reader::Part::read"],
    ["Reader::~Reader() { }", "Reader::~Reader"],
    ["Reader::Reader(int n) : size{n}, Base<int>{1}, ns::Other{2}, rest(3) { }", "Reader::Reader"],
    ["URL::URL() NOTHROW { }", "URL::URL"],
    ["bool operator<(const A &a, const A &b) { }", "operator<"],
    ["std::ostream &operator<<(std::ostream &out, A a) { }", "operator<<"],
    ["A &A::operator=(A &&other) & { }", "A::operator="],
    ["int A::operator()(int n) { }", "A::operator()"],
    ["int &A::operator[](int n) { }", "A::operator[]"],
    ["A::operator unsigned long() const { }", "A::operator unsigned long"],
    ["void *operator new[](size_t n) { }", "operator new[]"],
    ["template <class T = int, bool B = (1 > 2)> auto twice(T t = {}) -> decltype(t + t) { }", "twice"],
    ["template <class T> void put(T t) requires requires(T u) { u.x; } { }", "put"],
    ["[[nodiscard]] std::map<int, std::vector<int>> all() { }", "all"],
    ['extern "C" int entry(void) { }', "entry"],
    ["static int __init __setup(char __user *text) __acquires(lock) { }", "__setup"],
    ["static noinline int av_cold open_it(void) { }", "open_it"],
    ["API(int) __attribute__((format(printf, 1, 2))) CALLBACK say(const char *format, ...) LOCKS(mutex) { }", "say"],
    ["BOOL WINAPI CRC32(int n) EXCLUDES(mutex) { }", "CRC32"],
    ["TEST(Parser, Empty) { }", "TEST(Parser,Empty)"],
    ["SYSCALL_DEFINE1(close, unsigned int, fd) { }", "SYSCALL_DEFINE1(close)"],
  ])("in %s", async (source, name) => {
    expect((await findFunctions(source)).functions).toMatchObject([{ name, text: source }]);
  });

  it.each([
    ["namespace __gnu VISIBILITY(default) { void f() {} }", "__gnu::f"],
    ["class URL ALIGNED(8) { void f() {} };", "URL::f"],
    ["template <int N, bool Small = N < 8> struct Box { void f() {} };", "Box::f"],
  ])("in the scope %s", async (source, name) => {
    expect(await found(source)).toEqual([`${name} 1-1`]);
  });

  it("is qualified by namespaces and classes, whatever macros they wear", async () => {
    const source = `BEGIN_LIBRARY
namespace outer::inner VISIBILITY(default) {
namespace {
template <class T> class EXPORT Box FINAL : public Base<T> {
  Q_OBJECT
 public:
  Box() = default;
  explicit operator bool() const { return true; }
  friend void swap(Box &a, Box &b) {}
 private slots:
  struct ALIGNED(8) { int bits : 3; } flags;
  class EXPORT URL { ~URL() {} };
  int size{0};
  virtual void clear() override {}
};
}
void after() try { run(); }
catch (...) { stop(); }
}
extern "C" { void plain() {} }`;
    expect(await found(source)).toEqual([
      "outer::inner::Box::operator bool 8-8",
      "outer::inner::swap 9-9",
      "outer::inner::Box::URL::~URL 12-12",
      "outer::inner::Box::clear 14-14",
      "outer::inner::after 17-18",
      "plain 20-20",
    ]);
  });
});

describe("a definition's extent", () => {
  it("takes in old-style parameters", async () => {
    const source =
      "int g(size_t) PURE;\nstatic char *\ncopy(to, step)\n\n  char *to;\n  int (*step)();\n{\n}\nf(a) int a; { }";
    expect(await found(source)).toEqual(["copy 2-8", "f 9-9"]);
  });

  it("takes in a template's header, lambdas and local classes, but no comment or distant macro", async () => {
    const source = `DECLARE(thing)

// A comment.
template <class T>
void run() {
  struct Local { void step() {} };
  each([](int n) { return "}"; }, '}'); /* } */
}`;
    expect(await found(source)).toEqual(["run 4-8"]);
  });

  it("covers every branch of an #if but a dead one", async () => {
    const source = `#if 0
int dead() { it isn't C
#if X
int deader() { }
#endif
#elif defined(A)
int pick() { return 1; }
#else
#  ifdef B
int pick() { return 2; }
#  else
int pick() { return 3; }
#  endif
#endif
#ifdef WIDE
int two_heads(long n) {
#else
int two_heads(int n) {
#endif
#ifdef A
  if (a) {
#else
  if (b) {
#endif
  }
}
int two_bodies()
#ifdef A
{ return 1; }
#else
{ return 2; }
#endif
#define MAKE(name) \\
  int name() { return 0; }`;
    expect(await found(source)).toEqual([
      "pick 7-7",
      "pick 10-10",
      "pick 12-12",
      "two_heads 16-26",
      "two_bodies 27-31",
    ]);
  });

  it("has columns in UTF-16 units", async () => {
    const { functions } = await findFunctions("/* 😀 */ int f() {\n }");
    expect(functions).toMatchObject([{ line: 1, column: 10, endLine: 2, endColumn: 3 }]);
  });

  it("is none for data, types and prototypes", async () => {
    const source = `API(int) declared(int n) LOCKS(m);
int table[] = { 1, 2 };
struct item first = { .run = MAKE(1) }, *second = &(struct item){ 0 };
typedef ENUM(Kind) { A, B };
enum class Mode : int { On, Off };
auto lambda = [](int n) { return n; };
std::function<int()> held{[]() { return 1; }};`;
    expect(await found(source)).toEqual([]);
  });
});

describe("a broken file", () => {
  const sound = (name) => `int ${name}() {\n  return 0;\n}\n`;
  it.each([
    ["a brace too few", `${sound("a")}int b() {\n  if (x) {\n    y();\n}\n${sound("c")}`, ["a 1-3", "b 4-7", "c 8-10"]],
    ["no closing brace", `int a() {\n  if (x) {\n    y();\n\n${sound("b")}`, ["a 1-3", "b 5-7"]],
    ["a brace too many", `int a() {\n  BEGIN\n  }\n  y();\n}\n${sound("b")}`, ["a 1-5", "b 6-8"]],
    ["an endless comment", `${sound("a")}/* ${sound("b")}`, ["a 1-3"]],
    ["a body with no head", `BEGIN_TEST {\n  return 0;\n}\n${sound("b")}`, ["b 4-6"]],
  ])("with %s gives its functions, and says so", async (_, source, expected) => {
    const parsed = await findFunctions(source);
    expect(spans(parsed)).toEqual(expected);
    expect(parsed.fault.cause).toBe("partly-parsed");
  });

  it.each(["\n}}} int ((( {{", "\n<<<< @@ ?? $$ this, is. not: code >>>> @@"])("%j gives its line", async (source) => {
    expect((await findFunctions(source)).fault).toEqual({ cause: "syntax", detail: expect.stringContaining("line 2") });
  });

  it("is given up at the time limit, and the next is parsed afresh", async () => {
    expect(await findFunctions(sound("a"), -1)).toMatchObject({ functions: [], fault: { cause: "timeout" } });
    expect(await found(sound("b"))).toEqual(["b 1-3"]);
  });

  it("of any tokens gives functions that are in order, and are the text at their places", async () => {
    const words =
      "{ } ( ) < > [ ] ; : :: = , ~ * f MACRO int class namespace operator template requires catch try public";
    const pieces = [
      ...words.split(" "),
      "\n",
      "f() {",
      "\n}",
      "\n#if A\n",
      "\n#if 0\n",
      "\n#else\n",
      "\n#endif\n",
      '"',
      "/*",
    ];
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }),
      async (tokens) => {
        const source = tokens.join(" ");
        const offset = (line, column) =>
          source.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
        let reached = 0;
        for (const { text, line, column, endLine, endColumn } of (await findFunctions(source)).functions) {
          expect(offset(line, column)).toBeGreaterThanOrEqual(reached);
          reached = offset(endLine, endColumn);
          expect(text).toBe(source.slice(offset(line, column), reached));
          expect(text).toContain("{");
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
