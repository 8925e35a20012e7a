"""Turns the core's readable kernels into the flat source that viper runs fastest.

Viper cannot use another module's constants as integers, and one call between kernels costs as much
as a whole Q-update. So constants become literals, and kernels are inlined wherever they stand
alone as `kernel(...)`, `name = int(kernel(...))` or `return int(kernel(...))`.
"""

import ast
import importlib
import inspect
import threading
from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any, TypeGuard

from giveway.fleet.firmware.single_exit import has_one_exit, with_one_exit

CORE = "giveway_core"
KERNELS_MODULE = f"{CORE}.kernels"

_parsing = threading.Lock()


def parse(source: str) -> ast.Module:
    """Parse under a lock: Python 3.11's parser fails if two threads use it at once."""
    with _parsing:
        return ast.parse(source)


def expression(source: str) -> ast.expr:
    match parse(source).body:
        case [ast.Expr(value)]:
            return value
    raise ValueError("not an expression")


def link_kernels(roots: Iterable[FunctionType], is_compact: bool = False) -> str:
    """A module that defines these kernels, and any that they still call.

    To be compact, it calls those with several exits, which tend to be long.
    """
    kernels = list(roots)
    names = {kernel: kernel.__name__ for kernel in kernels}
    definitions = []
    for kernel in kernels:
        definition = _definition(kernel)
        definition.name = names[kernel]
        definition.body = _Flattener(kernel, {}, names, is_compact).block(definition.body)
        if isinstance(definition.returns, ast.Constant):
            definition.returns = None  # Viper has no name for the type of None.
        definitions.append(ast.unparse(ast.fix_missing_locations(definition)))
        kernels += [callee for callee in names if callee not in kernels]
    return "\n\n".join(definitions) + "\n"


def link_module(source: str) -> tuple[str, list[FunctionType]]:
    """A firmware module with the core's constants as literals, and the kernels that it calls."""
    module = parse(source)
    imported: dict[str, Any] = {}
    for statement in module.body[:]:
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith(CORE):
            origin = importlib.import_module(str(statement.module))
            imported |= {alias.name: getattr(origin, alias.name) for alias in statement.names}
            module.body.remove(statement)
    module.body = [statement for statement in module.body if not _is_for_mypy(statement)]
    kernels = [value for value in imported.values() if _is_kernel(value)]
    header = "".join(f"from {KERNELS_MODULE} import {kernel.__name__}\n" for kernel in kernels)
    return header + ast.unparse(_Literals(imported).visit(module)) + "\n", kernels


def _is_for_mypy(statement: ast.stmt) -> bool:
    """Whether the statement serves only type checking. Boards have no `typing`."""
    match statement:
        case ast.ImportFrom("typing" | "collections.abc") | ast.If(ast.Name("TYPE_CHECKING")):
            return True
    return False


def _is_kernel(value: object) -> TypeGuard[FunctionType]:
    return hasattr(value, "is_kernel")


def _definition(kernel: FunctionType) -> ast.FunctionDef:
    definition = parse(inspect.getsource(kernel)).body[0]
    assert isinstance(definition, ast.FunctionDef)
    if ast.get_docstring(definition):
        del definition.body[0]
    return definition


def _long_name(kernel: FunctionType) -> str:
    return f"{kernel.__module__.rpartition('.')[2]}_{kernel.__name__}"


def _assigned(definition: ast.FunctionDef) -> set[str]:
    names = (node for node in ast.walk(definition) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


class _Literals(ast.NodeTransformer):
    def __init__(self, scope: Mapping[str, object]) -> None:
        self.scope = scope

    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = self.scope.get(node.id)
        if isinstance(node.ctx, ast.Load) and isinstance(value, int | tuple):
            return expression(repr(value))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """Drop an offset of 0, which viper would add like any other."""
        match self.generic_visit(node):
            case ast.BinOp(left, ast.Add(), ast.Constant(0)):
                return left
        return node


class _Flattener(_Literals):
    """Rewrites one kernel's statements. `variables` stand in for its own when it is inlined."""

    def __init__(
        self,
        kernel: FunctionType,
        variables: Mapping[str, ast.expr],
        called: dict[FunctionType, str],
        is_compact: bool,
    ) -> None:
        own = kernel.__code__.co_varnames
        super().__init__({k: v for k, v in kernel.__globals__.items() if k not in own})
        self.variables = variables
        self.called = called
        self.is_compact = is_compact

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(statements, [])
        self.generic_visit(module)
        return module.body

    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = self.scope.get(node.id)
        if _is_kernel(value):
            return ast.Name(self.called.setdefault(value, _long_name(value)), node.ctx)
        return self.variables.get(node.id) or super().visit_Name(node)

    def visit(self, node: ast.AST) -> Any:
        match node:
            case (
                ast.Expr(ast.Call(ast.Name(name), arguments))
                | ast.Assign(value=ast.Call(ast.Name("int"), [ast.Call(ast.Name(name), arguments)]))
                | ast.Return(ast.Call(ast.Name("int"), [ast.Call(ast.Name(name), arguments)]))
            ):
                callee = self.scope.get(name)
                if _is_kernel(callee) and (
                    not self.is_compact or has_one_exit(_definition(callee))
                ):
                    return self._inline(node, callee, arguments)
        return super().visit(node)

    def _inline(
        self, call: ast.Expr | ast.Assign | ast.Return, callee: FunctionType, given: list[ast.expr]
    ) -> list[ast.stmt]:
        definition = with_one_exit(_definition(callee))
        variables: dict[str, ast.expr] = {
            name: ast.Name(f"{_long_name(callee)}_{name}")
            for name in {*callee.__code__.co_varnames, *_assigned(definition)}
        }
        statements: list[ast.stmt] = []
        for parameter, argument in zip(definition.args.args, map(self.visit, given), strict=True):
            is_simple = isinstance(argument, ast.Name | ast.Constant)
            if is_simple and parameter.arg not in _assigned(definition):
                variables[parameter.arg] = argument
            else:
                statements.append(ast.Assign([variables[parameter.arg]], argument))
        statements += _Flattener(callee, variables, self.called, self.is_compact).block(
            definition.body
        )

        last = statements[-1]
        if isinstance(last, ast.Return) and last.value and not isinstance(call, ast.Return):
            result = ast.Call(ast.Name("int"), [last.value], [])
            statements.pop()
            if isinstance(call, ast.Assign):
                statements.append(ast.Assign([*map(self.visit, call.targets)], result))
            else:
                statements.append(ast.Expr(result))
        return statements
