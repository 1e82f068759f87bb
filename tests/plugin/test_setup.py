"""Set up runs the real pip and uv, on wheels made here: no test downloads PyTorch."""

import os
import shutil
import socketserver
import subprocess
import sys
import threading
import zipfile
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest
from planesight.backend.protocol import PlaneSightError
from planesight.plugin import child_process, network
from planesight.plugin.setup import environment, installer, steps
from planesight.plugin.setup.steps import System
from planesight.plugin.worker_client import WORKER
from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtWidgets import QFileDialog

from tests.plugin.helpers import PATIENCE_MS, backend_command, click, run_to_end, wait_for_end

BACKEND_PYTHON = Path(backend_command()[0])


def write_wheel(folder, name, version, files):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = f"{name}-{version}.dist-info"
        files = {
            **files,
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in files)
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, content)


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """uv, an empty package, and one that lends the libraries of the project's environment."""
    folder = tmp_path_factory.mktemp("wheels of Zoë")
    uv = (BACKEND_PYTHON.parent / "uv").read_bytes()
    write_wheel(folder, "uv", "99", {"uv-99.data/scripts/uv": uv})
    ask = "import sysconfig; print(sysconfig.get_path('purelib'))"
    write_wheel(
        folder, "lent", "1", {"lent.pth": subprocess.check_output([BACKEND_PYTHON, "-Ic", ask])}
    )
    write_wheel(folder, "empty", "1", {})
    return folder


@pytest.fixture
def need(tmp_path, monkeypatch):
    """A machine with no backend, and a way to say which packages the plugin needs."""
    monkeypatch.delenv("PLANESIGHT_PYTHON")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "Zoë Smith"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr(environment, "PYPROJECT", tmp_path / "pyproject.toml")
    # The lent libraries are built for that Python's version, not for QGIS's.
    monkeypatch.setattr(System, "qgis_python", lambda _: BACKEND_PYTHON)

    def need(*packages):
        listed = "".join(f'\n    "{package}",' for package in packages)
        environment.PYPROJECT.write_text(f"[project]\ndependencies = [{listed}\n]\n")

    need("lent")
    yield need
    WORKER.stop()


@pytest.fixture
def page(need, dock):
    return dock.setup_page


def set_up_offline(qtbot, monkeypatch, page, folder):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    click(qtbot, page.offline_button)
    wait_for_end(qtbot, page.runner)
    return page.runner.error.text()


def use_python(qtbot, monkeypatch, page, python):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(python), ""))
    click(qtbot, page.python_button)
    wait_for_end(qtbot, page.runner)
    return page.runner.error.text()


@contextmanager
def qgis_proxy(monkeypatch, answer):
    """A proxy on loopback that forwards nothing, set in QGIS's options. Yields its requests."""
    requests = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(65536).decode())
            answer(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        port = proxy.server_address[1]
        monkeypatch.setenv("PIP_INDEX_URL", f"https://127.0.0.1:{port}/simple")
        monkeypatch.setenv("PIP_RETRIES", "1")
        options = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "Port": port}
        for name, value in {**options, "User": "ann", "Password": "p@ss/hush"}.items():
            QgsSettings().setValue(f"proxy/proxy{name}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
        try:
            yield requests
        finally:
            QgsSettings().remove("proxy")
            QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
            proxy.shutdown()


def test_set_up_is_ready_only_after_a_forward_pass_and_again_after_an_upgrade(
    qtbot, monkeypatch, need, dock, page, wheels
):
    path_before, variables_before = list(sys.path), dict(os.environ)
    need("empty")
    assert "lacks the package" in set_up_offline(qtbot, monkeypatch, page, wheels)
    with pytest.raises(environment.NotSetUp):
        environment.backend_python()

    need("lent")
    assert set_up_offline(qtbot, monkeypatch, page, wheels) == ""
    qtbot.waitUntil(lambda: dock.device.text().startswith("Runs on"), timeout=PATIENCE_MS)
    assert dock.detect_tab.isVisible() and "Zoë Smith" in str(environment.backend_python())
    assert (sys.path, dict(os.environ)) == (path_before, variables_before)
    assert not {"torch", "rasterio", "openvino"} & sys.modules.keys()

    need("lent", "empty")
    dock.refresh()
    assert page.isVisible() and "has changed since set-up" in page.reason.text()
    assert set_up_offline(qtbot, monkeypatch, page, wheels) == ""
    assert list(environment.environment_folder().glob("lib/*/site-packages/empty-1.dist-info"))


def test_a_wrong_resnet_among_the_wheels_is_named(qtbot, monkeypatch, page, wheels, tmp_path):
    folder = shutil.copytree(wheels, tmp_path / "wheels")
    (folder / installer.SEARCH_BASE_FILE).write_text("half a download")
    error = set_up_offline(qtbot, monkeypatch, page, folder)
    assert error.startswith(str(folder / installer.SEARCH_BASE_FILE))


def test_a_wheel_missing_from_the_folder_is_named(qtbot, monkeypatch, need, page, wheels):
    need("torch")
    assert "torch was not found" in set_up_offline(qtbot, monkeypatch, page, wheels)


def test_set_up_goes_through_the_proxy_of_qgis_and_keeps_its_password(qtbot, monkeypatch, page):
    with qgis_proxy(monkeypatch, lambda to: to.sendall(b"HTTP/1.1 407 No\r\n\r\n")) as requests:
        run_to_end(qtbot, page.runner)
    assert b64encode(b"ann:p@ss/hush").decode() in requests[0]
    assert "Check QGIS's network options" in page.runner.error.text()
    assert "hush" not in (environment.environment_folder().parent / "setup.log").read_text()


def test_a_stalled_set_up_can_be_cancelled_and_tried_again(qtbot, monkeypatch, page):
    hung_up = threading.Event()
    with qgis_proxy(monkeypatch, lambda to: (to.recv(1), hung_up.set())) as requests:
        click(qtbot, page.runner.button)
        qtbot.waitUntil(lambda: bool(requests), timeout=60_000)
        click(qtbot, page.runner.cancel_button)
        wait_for_end(qtbot, page.runner)
    assert hung_up.wait(10)
    assert page.runner.error.text() == "" and page.runner.button.isVisible()


def test_an_existing_python_is_kept_only_if_it_works(qtbot, monkeypatch, page):
    assert "lacks the package" in use_python(qtbot, monkeypatch, page, sys.executable)
    assert "can't be started" in use_python(qtbot, monkeypatch, page, __file__)
    assert page.isVisible()
    assert use_python(qtbot, monkeypatch, page, BACKEND_PYTHON) == ""
    assert environment.backend_python() == BACKEND_PYTHON and not page.isVisible()


def test_the_requirements_are_those_of_the_package():
    listed = environment.requirements().splitlines()
    assert "numpy" in listed and "pytest" not in listed


@pytest.mark.parametrize(
    ("platform", "executable", "prefix", "python"),
    [
        ("win32", "bin/qgis-ltr-bin.exe", "apps/Python312", "apps/Python312/python.exe"),
        ("darwin", "Contents/MacOS/QGIS", "Contents/MacOS", "Contents/MacOS/bin/python3"),
        ("darwin", "Contents/MacOS/QGIS", "Contents/Frameworks", "Contents/MacOS/python"),
        ("linux", "usr/bin/qgis", "usr", "usr/bin/python3.12"),
        ("linux", "env/bin/python3", "usr", "env/bin/python3"),
    ],
)
def test_the_python_of_qgis_is_found(platform, executable, prefix, python, tmp_path):
    system = System(platform, tmp_path / executable, tmp_path / prefix, (3, 12))
    with pytest.raises(PlaneSightError, match="Choose an existing Python"):
        system.qgis_python()
    for program in (tmp_path / executable, tmp_path / python):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.touch()
    assert system.qgis_python() == tmp_path / python


def test_windows_gets_its_own_python_and_the_gpu_build_only_with_a_gpu():
    folder = Path("backend")
    with_gpu, without = System("win32", has_nvidia_gpu=True), System("win32", has_nvidia_gpu=False)
    assert "--managed-python" in steps.create_environment(without, folder, None)
    assert folder / "Scripts" / "python.exe" in steps.install_packages(without, folder, None, [])
    assert "--torch-backend" not in steps.install_packages(without, folder, None, [])
    assert "--torch-backend" in steps.install_packages(with_gpu, folder, None, [])
    assert "--torch-backend" not in steps.install_packages(with_gpu, folder, Path("wheels"), [])


def test_certificates_are_checked_against_what_qgis_trusts(tmp_path):
    variables = network.certificate_variables(tmp_path / "trusted.pem")
    assert variables["UV_SYSTEM_CERTS"] == "1"
    trusted = QgsApplication.authManager().trustedCaCertsCache()
    assert Path(variables["PIP_CERT"]).read_text().count("BEGIN CERTIFICATE") == len(trusted) > 0


def test_children_get_none_of_the_libraries_or_data_of_qgis(monkeypatch):
    prefix = QgsApplication.prefixPath()
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{prefix}/lib:/opt/cuda/lib")
    monkeypatch.setenv("PYTHONHOME", prefix)
    monkeypatch.setenv("PROJ_LIB", prefix)
    variables = child_process.clean_environment()
    assert variables["LD_LIBRARY_PATH"] == "/opt/cuda/lib"
    assert [name for name, value in variables.items() if prefix in value and name != "_"] == []


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("/usr/bin/python3: No module named pip", "has no pip"),
        ("error: Failed to fetch\n  Caused by: invalid peer certificate", "is not trusted"),
        ("error: Failed to install\n  Caused by: No space left on device", "disk is full"),
    ],
)
def test_a_failure_says_what_to_do(output, cause):
    assert cause in installer.cause_in(output.splitlines())
