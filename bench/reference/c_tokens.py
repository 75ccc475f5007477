import re

TOKEN = re.compile(
    r"""/\*[\s\S]*?\*/|//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d[\w.]*|\w+"""
    r"|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||::|[-+*/%&|^<>=!]=|[^\s\\]"
)


def tokens_of(text):
    return [token for token in TOKEN.findall(text) if not token.startswith(("/*", "//"))]
