"""Numba's compiler, less the work that kernels gain nothing from.

Numba compiles a helper again for callers with other options, optimises it, makes machine code of it
that never runs, and optimises it once more within each caller. Here a helper is typed once and
stays LLVM code until a kernel links it in. If a release of Numba lacks a step that is left out,
its own pipeline runs.
"""

import gc
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba import types, version_info
from numba.core import codegen, compiler, errors, registry

_NEEDLESS_PASSES = ("inline_closure_likes", "nopython_rewrites")  # for closures and new arrays


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Only put variables in registers. The kernel is optimised whole, once it is linked."""
        if version_info.short < (0, 68):  # llvmlite then lacks these calls, or gets them wrong
            super()._optimize_functions(module)
            return
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if function.is_declaration:
                continue
            passes = binding.create_new_function_pass_manager()
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
            passes.run(function, self._codegen._pass_builder())
            if function.name.startswith("_ZN7cpython"):  # unpacks arguments, and has no loop
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")


class _HelperLibrary(_KernelLibrary):
    is_idle = False

    def _optimize_final_module(self) -> None:
        """Leave that to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = self.is_idle = True

    @property
    def codegen(self) -> Any:
        """Without machine code, there is no place for the address of a Python environment."""
        return SimpleNamespace(set_env=lambda *_: None) if self.is_idle else super().codegen


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """Makes machine code that Python can call."""

    library_class = _KernelLibrary

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = self.library_class(target.codegen(), "firth")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)

    def compile_extra(self, function: Any) -> Any:
        """Hold off the collector, which would spend a tenth of the time on objects still in use."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [
            (step, title) for step, title in pipeline.passes if step.name() not in _NEEDLESS_PASSES
        ]
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(KernelCompiler):
    """Makes LLVM code for kernels to link in."""

    library_class = _HelperLibrary


class HelperDispatcher(registry.CPUDispatcher):  # type: ignore[misc]
    """Compiles a helper for the types of its arguments, and for their values only if it must."""

    def get_call_template(self, kinds: Any, keywords: Any) -> Any:
        try:
            return super().get_call_template(tuple(map(types.unliteral, kinds)), keywords)
        except errors.TypingError:
            return super().get_call_template(kinds, keywords)
