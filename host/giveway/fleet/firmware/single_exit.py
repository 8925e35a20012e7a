"""Gives a kernel a single exit, at its end, so that its body can stand in place of a call."""

import ast

_RESULT = "exit_result"
_HAS_LEFT = "exit_taken"


def has_one_exit(definition: ast.FunctionDef) -> bool:
    return _exits(definition) in ([], definition.body[-1:])


def with_one_exit(definition: ast.FunctionDef) -> ast.FunctionDef:
    """The body goes inside a loop of one pass, and each `return` becomes a way out of that."""
    if has_one_exit(definition):
        return definition
    gives_result = any(statement.value for statement in _exits(definition))
    rewriter = _Breaks()
    rewriter.generic_visit(definition)
    once = ast.While(ast.Constant(True), [*definition.body, ast.Break()], [])
    before = [_assignment(_HAS_LEFT, ast.Constant(0))] if rewriter.leaves_loops else []
    after = [ast.Return(ast.Name(_RESULT, ast.Load()))] if gives_result else []
    definition.body = [*before, once, *after]
    return definition


def _exits(node: ast.AST) -> list[ast.Return]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Return)]


def _assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


class _Breaks(ast.NodeTransformer):
    leaves_loops = False
    _depth = 0

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        statements = []
        if value := node.value:
            if not (isinstance(value, ast.Call) and ast.unparse(value.func) == "int"):
                value = ast.Call(ast.Name("int", ast.Load()), [value], [])
            statements.append(_assignment(_RESULT, value))
        if self._depth:
            statements.append(_assignment(_HAS_LEFT, ast.Constant(1)))
        return [*statements, ast.Break()]

    def visit_While(self, node: ast.While | ast.For) -> list[ast.stmt]:
        if not _exits(node):
            return [node]
        self.leaves_loops = True
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        return [node, ast.If(ast.Name(_HAS_LEFT, ast.Load()), [ast.Break()], [])]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        return self.visit_While(node)
