"""What makes the algorithms behave like native ones."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, Qt, QTranslator
from qgis_layers import blobs, run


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
    assert " ".join(in_view) == "INPUT KEEP TOLERANCE MAP_SCALE MAX_DEVIATION MIN_AREA MODEL FIT BARRIERS MASK OUTPUT"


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
