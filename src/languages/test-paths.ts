const TEST_FOLDER =
  /(?:^|\/)(?:(?:\w+[_-])?(?:unit)?tests?|testsuite|test[_-]?data|__tests__|(?:oss-?)?fuzz(?:ers?|ing)?)\//i;
const TEST_FILE = /(?:^|[/_.-])(?:(?:unit|browser|conf)?tests?|fuzzer)\.\w+$|(?:^|\/)test[_-][^/]*$|\.spec\.\w+$/i;
const TEST_CLASS = /[a-z\d]Test(?:s|Case)?\.\w+$/;

export function isTestPath(path: string): boolean {
  return [TEST_FOLDER, TEST_FILE, TEST_CLASS].some((pattern) => pattern.test(path));
}
