"""Makes a failing kernel smaller with edits that keep a generated kernel well defined."""

import re

EXPRESSION = re.compile(r"\((u?(?:char|short|int|long)\d*|float\d*|double)\)\(")


def depth_change(line):
    return line.count("{") - line.count("}")


def end_of_statement(lines, start):
    depth = 0
    for end in range(start, len(lines)):
        depth += depth_change(lines[end])
        if depth <= 0:
            return end + 1 if depth == 0 else None
    return None


def smaller_statements(lines, start):
    """Yields the kernel without up to eight statements from `start` on, or without that one's condition."""
    ends = [start]
    while len(ends) <= 8 and (end := end_of_statement(lines, ends[-1])):
        ends.append(end)
    if len(ends) == 1 or lines[start].startswith(("//", "#pragma", "kernel", "return")):
        return
    for end in sorted({ends[-1], ends[len(ends) // 2], ends[1]}, reverse=True):
        if not any(line.startswith(("//", "kernel", "return")) for line in lines[start:end]):
            yield lines[:start] + lines[end:]
    line, body = lines[start].strip(), lines[start + 1 : ends[1] - 1]
    if line.startswith("if ") and line.endswith("{"):
        yield lines[:start] + [text.removeprefix("    ") for text in body] + lines[ends[1] :]


def closing(text, start):
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] == "(") - (text[at] == ")")
        if depth == 0:
            return at + 1
    raise ValueError("unbalanced parentheses")


def smaller_expressions(text, match):
    """Yields the kernel with the expression replaced by 1, then by each operand of the same type."""
    end = closing(text, match.end() - 1)
    operands = [m for m in EXPRESSION.finditer(text, match.end(), end) if m[1] == match[1]]
    for part in [f"{match[0]}1)"] + [text[m.start() : closing(text, m.end() - 1)] for m in operands[:4]]:
        if len(part) < end - match.start():
            yield text[: match.start()] + part + text[end:]


def shrink_statements(text, fails):
    lines, at = text.splitlines(), 0
    while at < len(lines):
        smaller = next((c for c in smaller_statements(lines, at) if fails("\n".join(c) + "\n")), None)
        lines, at = (smaller, at) if smaller else (lines, at + 1)
    return "\n".join(lines) + "\n"


def shrink_expressions(text, fails):
    at = 0
    while match := EXPRESSION.search(text, at):
        smaller = next(filter(fails, smaller_expressions(text, match)), None)
        text, at = (smaller, at) if smaller else (text, match.end())
    return text


def shrink(text, fails):
    """Returns a kernel for which `fails` still holds, and to which no edit applies."""
    while (smaller := shrink_expressions(shrink_statements(text, fails), fails)) != text:
        text = smaller
    return text
