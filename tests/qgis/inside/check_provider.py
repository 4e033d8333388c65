"""What makes the algorithms behave like native ones."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingParameterDefinition,
    QgsProject,
    QgsRendererCategory,
)
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, Qt, QTranslator, QUrl
from qgis_layers import CRS, blobs, memory_layer, run


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"mdl:{name}")


@pytest.mark.parametrize(
    "name", ["simplify", "simplifylayers", "generalize", "explain", "vectorize", "webmap", "tiles"]
)
def test_help_icon_batch_and_modeler(name):
    found = algorithm(name)
    assert found.shortHelpString() and not found.icon().pixmap(16).isNull()
    assert found.flags() & QgsProcessingAlgorithm.Flag.FlagSupportsBatch
    assert not found.flags() & QgsProcessingAlgorithm.Flag.FlagHideFromModeler


def test_every_option_is_a_parameter_and_few_are_in_view():
    from mdl_gis.options import SPECS

    simplify = algorithm("simplify")
    hidden = QgsProcessingParameterDefinition.Flag.FlagAdvanced
    assert {name for name in SPECS if not algorithm("generalize").parameterDefinition(name.upper())} == {
        "crs",
        "progress",
    }
    in_view = [parameter.name() for parameter in simplify.parameterDefinitions() if not parameter.flags() & hidden]
    assert " ".join(in_view) == "INPUT KEEP TOLERANCE MAP_SCALE MIN_AREA MODEL FIT BARRIERS MASK OUTPUT"


def test_in_a_model(data):
    source = QgsProcessingModelChildParameterSource
    first, second = QgsProcessingModelChildAlgorithm("mdl:vectorize"), QgsProcessingModelChildAlgorithm("mdl:simplify")
    first.setChildId("first")
    first.addParameterSources("INPUT", [source.fromStaticValue(str(data / "cover.tif"))])
    second.setChildId("second")
    second.addParameterSources("INPUT", [source.fromChildOutput("first", "OUTPUT")])
    second.addParameterSources("TOLERANCE", [source.fromChildOutput("first", "RESOLUTION")])
    output = QgsProcessingModelOutput("result")
    output.setChildId("second")
    output.setChildOutputName("OUTPUT")
    second.setModelOutputs({"result": output})
    model = QgsProcessingModelAlgorithm("chain")
    model.addChildAlgorithm(first)
    model.addChildAlgorithm(second)
    model.updateDestinationParameters()
    name = model.destinationParameterDefinitions()[0].name()
    expected = run("simplify", INPUT=run("vectorize", INPUT=str(data / "cover.tif"))["OUTPUT"], TOLERANCE=10)
    assert blobs(processing.run(model, {name: "memory:"})[name]) == blobs(expected["OUTPUT"])


def test_background_tasks_at_once_and_one_after_another(fields):
    expected, counts = run("simplify", INPUT=fields)["VERTICES_AFTER"], []
    simplify, loop = algorithm("simplify"), QEventLoop()

    def finished(_, results):
        counts.append(results.get("VERTICES_AFTER"))
        if len(counts) % 2 == 0:
            loop.quit()

    for _ in range(3):
        borrowed = [(QgsProcessingContext(), QgsProcessingFeedback()) for _ in range(2)]
        for context, feedback in borrowed:
            task = QgsProcessingAlgRunnerTask(simplify, {"INPUT": fields, "OUTPUT": "memory:"}, context, feedback)
            task.executed.connect(finished)
            QgsApplication.taskManager().addTask(task)
        loop.exec()
    assert counts == [expected] * 6


def test_progress_rises_to_the_end(fields):
    feedback, seen = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(seen.append)
    processing.run("mdl:simplify", {"INPUT": fields, "OUTPUT": "memory:"}, feedback=feedback)
    assert seen == sorted(seen) and seen[0] < 50 and seen[-1] == 100


@pytest.mark.parametrize("at_once", [True, False])
def test_cancel_writes_nothing(at_once, fields, tmp_path):
    feedback = QgsProcessingFeedback()
    if at_once:
        feedback.cancel()
    feedback.progressChanged.connect(feedback.cancel, Qt.ConnectionType.DirectConnection)
    parameters = {"INPUT": fields, "OUTPUT": str(tmp_path / "out.gpkg")}
    assert algorithm("simplify").run(parameters, QgsProcessingContext(), feedback)[0] == {}
    assert not list(tmp_path.iterdir())


def test_cancel_does_not_wait_for_work_that_is_stuck():
    import queue

    from mdl_qgis.worker import run_cancellably

    from mdl_gis import Cancelled

    feedback, release, answers = QgsProcessingFeedback(), queue.Queue(), queue.Queue()
    feedback.progressChanged.connect(feedback.cancel)

    def stuck(progress):
        progress(0.5)
        release.get(timeout=60)
        answers.put(progress(0.6))

    with pytest.raises(Cancelled):
        run_cancellably(stuck, feedback)
    release.put(None)
    assert answers.get(timeout=60) is False


def test_qts_own_tools_translate_it(tmp_path):
    folder = Path(sys.modules["mdl_qgis"].__file__).parent
    catalogue = tmp_path / "mdl_de.ts"
    subprocess.run([sys.executable, "-m", "PyQt5.pylupdate_main", folder / "algorithms/simplify.py", "-ts", catalogue])
    tree = ElementTree.parse(catalogue)
    for message in tree.iter("message"):
        message.find("translation").text = message.findtext("source").upper()
    tree.write(catalogue)
    subprocess.run(["lrelease", catalogue], check=True)
    translator = QTranslator()
    assert translator.load(str(catalogue.with_suffix(".qm"))) and QCoreApplication.installTranslator(translator)
    try:
        assert algorithm("simplify").displayName() == "SIMPLIFY LAYER"
        assert algorithm("simplify").shortHelpString().isupper()
    finally:
        QCoreApplication.removeTranslator(translator)


def test_help_is_a_local_page_with_every_parameter():
    found = algorithm("generalize")
    address = QUrl(found.helpUrl())
    page = Path(address.toLocalFile()).read_text("utf-8")
    assert all(f"<td>{each.name()}</td>" in page for each in found.parameterDefinitions())
    assert "line, square, arc, smooth, auto" in page and "http" not in page


def test_a_numpy_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr("numpy.__version__", "1.20.1")
    with pytest.raises(QgsProcessingException, match=r"NumPy 1.20.1, which is too old") as raised:
        processing.run("mdl:installaccelerator", {})
    assert "internet" not in str(raised.value)


@pytest.mark.parametrize("name", ["simplify", "generalize", "simplifylayers"])
def test_the_result_takes_its_inputs_style(fields, tmp_path, name):
    fields.setRenderer(QgsCategorizedSymbolRenderer("value", [QgsRendererCategory(10, QgsFillSymbol(), "ten")]))
    fields.setOpacity(0.5)
    given = {"LAYERS": [fields], "OUTPUT": str(tmp_path / "a.gpkg")} if name == "simplifylayers" else {"INPUT": fields}
    processing.runAndLoadResults(f"mdl:{name}", {"OUTPUT": "TEMPORARY_OUTPUT", **given})
    [result] = [layer for layer in QgsProject.instance().mapLayers().values() if layer != fields]
    assert [each.label() for each in result.renderer().categories()] == ["ten"] and result.opacity() == 0.5


def test_a_mask_that_holds_most_vertices_is_no_excess(fields):
    corner = memory_layer(f"Polygon?crs={CRS}", fields.extent().buffered(-200).asWktPolygon())
    results = run("simplify", INPUT=fields, KEEP="50%", MASK=corner)
    assert results["VERTICES_AFTER"] > 0.6 * results["VERTICES_BEFORE"] and "keep allows" not in results["log"]
