"""The kernel cache under upgrades, races and bad disks, each in new processes."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import firth

PACKAGE = Path(firth.__file__).parent
JIT = "from firth.kernels.compiler.jit import inline, kernel\n"
MODULES = {
    "count/inner": JIT + "@inline\ndef step(x): return x + 1",
    "middle": JIT + "from firth.kernels.count.inner import step\n"
    "@inline\ndef twice(x): return step(step(x))",
    "outer": JIT + "from firth.kernels.middle import twice\n"
    "@kernel\ndef last(values, at): return twice(values[at])",
}
CALL = """
import gc, os, sys
gc.disable()
sys.modules["scipy"] = None  # or Numba would spend a third of the time importing it
import numpy as np
from firth.kernels.outer import last
from firth.kernels.compiler.interpreter import stop_interpreting
stop_interpreting()
{before}
try:
    result = last(np.array([{value}, 0])[:{size}], 0)
except IndexError:
    result = "IndexError"
print(result, "cached" if last.dispatcher.stats.cache_hits else "compiled", flush=True)
os._exit(0)
"""


class Install:
    """A copy of the package with one tiny kernel, whose callees lie in other files."""

    def __init__(self, root):
        self.root, self.kernels = root, root / "site/firth/kernels"
        shutil.copytree(PACKAGE, root / "site/firth", ignore=shutil.ignore_patterns("__pycache__"))
        for name, source in MODULES.items():
            (self.kernels / f"{name}.py").write_text(source)

    def start(self, value=1, size=1, before="", **variables):
        inherited = {key: text for key, text in os.environ.items() if not key.startswith("NUMBA_")}
        home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(self.root / "home"))
        return subprocess.Popen(
            [sys.executable, "-B", "-c", CALL.format(value=value, size=size, before=before)],
            env=inherited | home | {"PYTHONPATH": str(self.root / "site")} | variables,
            cwd=self.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, **options):
        return self.start(**options).communicate()[0].strip()

    def files(self):
        return [path for path in self.root.rglob("firth.kernels.*") if path.is_file()]


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_upgrade_never_runs_a_stale_kernel(install):
    assert install.call() == "3 compiled"
    inner = install.kernels / "count/inner.py"
    stat = inner.stat()
    inner.write_text(inner.read_text().replace("x + 1", "x + 2"))
    os.utime(inner, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # same size, same time
    assert install.call() == "5 compiled"
    assert len(install.files()) == 1


def test_an_upgrade_under_a_running_process_leaves_no_stale_kernel(install):
    upgrade = (
        "from pathlib import Path; inner = Path('site/firth/kernels/count/inner.py');"
        "inner.write_text(inner.read_text().replace('x + 1', 'x + 2'))"
    )
    assert [install.call(before=upgrade), install.call()] == ["3 compiled", "5 compiled"]


def test_kernels_import_each_other_only_in_the_form_that_the_cache_follows():
    for path in (PACKAGE / "kernels").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom) and "firth" in ast.unparse(node):
                if ast.unparse(node) == "from firth.arrays import Array":  # only an annotation
                    continue
                assert ast.unparse(node).startswith("from firth.kernels."), path
                assert node.col_offset == 0, path
                assert (PACKAGE.parent / f"{node.module.replace('.', '/')}.py").is_file(), path


def test_bounds_checks_do_not_take_a_kernel_compiled_without_them(install):
    assert install.call(size=0) == "3 compiled"  # reads past a view, but within its array
    assert install.call(size=0, NUMBA_BOUNDSCHECK="1") == "IndexError compiled"


def test_slow_code_is_kept_apart(install):
    install.call(NUMBA_OPT="0")
    install.call(NUMBA_LOOP_VECTORIZE="0")
    assert install.call() == "3 compiled"


def test_a_cache_that_cannot_be_written_is_read(install):
    install.call()
    no_writes = "os.open = os.mkdir = os.replace = None"  # permissions do not stop root
    assert install.call(before=no_writes) == "3 cached"


def test_without_a_private_hook_kernels_go_uncached(install):
    drop = "from numba.core.compiler import CompileResult; del CompileResult._rebuild"
    assert install.call(before=drop) == "3 compiled"
    assert install.files() == []


@pytest.mark.parametrize(
    ("where", "start"),
    [
        ("logging.basicConfig(level='INFO')", "INFO:firth:Compiling"),
        ("sys.modules['ipykernel'] = sys", "firth: Compiling"),
    ],
)
def test_a_long_compilation_is_announced_once(install, where, start):
    impatient = "from firth.kernels.compiler import notice; notice.PATIENCE = 0"
    [notice, answer] = install.call(before=f"import logging; {where}; {impatient}").split("\n")
    assert (notice[: len(start)], answer) == (start, "3 compiled")


def test_processes_that_compile_at_once_all_get_right_answers(install):
    values = [1, 1.5, 2, 2.5]  # two signatures, which an index of numbered files could cross
    racers = [install.start(value, before="print(flush=True); input()") for value in values]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert [float(racer.communicate()[0].split()[0]) for racer in racers] == [3, 3.5, 4, 4.5]
    assert len(install.files()) == 2
    assert install.call(value=1.5, before="assert last(np.ones(1, int), 0) == 3") == "3.5 cached"


@pytest.mark.parametrize(("recipe", "expected"), [("last", "3 cached"), ("unknown", "3 compiled")])
def test_a_kernel_is_awaited_from_the_process_that_compiles_it(install, recipe, expected):
    recipes = "assert input() == 'last'" + CALL.format(value=1, size=1, before="")
    (install.kernels.parent / "warmup/__main__.py").write_text(recipes)
    ahead = "from firth.kernels.compiler.elsewhere import compile_ahead as ahead"
    assert install.call(before=f"{ahead}; ahead(last, {recipe!r})") == expected


def test_a_damaged_file_is_replaced(install):
    install.call()
    [path] = install.files()
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    for damaged in (content, b""):
        path.write_bytes(damaged)
        assert install.call() == "3 compiled"
    assert install.call() == "3 cached"


def test_a_full_disk_costs_only_the_cache(install):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert install.call(before=limit) == "3 compiled"
    assert install.files() == []


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder cannot be moved")
def test_a_read_only_package_caches_at_home_or_not_at_all(install):
    # Permissions do not stop root, but a file where a folder belongs stops everyone.
    (install.kernels / "__pycache__").touch()
    assert install.call() == "3 compiled"
    [path] = install.files()
    assert path.is_relative_to(install.root / "home")

    shutil.rmtree(install.root / "home")
    (install.root / "home").touch()
    assert install.call() == "3 compiled"
    assert install.files() == []


def test_a_package_in_a_zip_file_works_uncached(install):
    archive = shutil.make_archive(install.root / "firth", "zip", install.root / "site")
    assert install.call(PYTHONPATH=archive) == "3 compiled"
