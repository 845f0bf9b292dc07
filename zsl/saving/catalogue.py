"""Every class of this package that a model file may hold.

A name on the left is part of the file format and never changes. When a class moves, change the right side.
"""

from __future__ import annotations

from graphs.storage import NETWORKS, Entry
from zsl.saving.variants import estimator_state, restored_estimator

MODELS = NETWORKS.extended(
    {
        "AttributeTable": "zsl.table.table:AttributeTable",
        "Scale": "zsl.table.cells:Scale",
        "Task": "zsl.task:Task",
        "DAP": Entry("zsl.estimators:DAP", estimator_state, restored_estimator),
        "IAP": Entry("zsl.estimators:IAP", estimator_state, restored_estimator),
        "Auto": Entry("zsl.auto:Auto", estimator_state, restored_estimator),
        "Choice": Entry("zsl.choice:Choice", build=restored_estimator),
        "AbsentVariant": "zsl.saving.variants:AbsentVariant",
        "StockVariant": Entry("zsl.saving.variants:StockVariant", build=lambda cls, state: cls.restored(state)),
        "Model": "zsl.model:Model",
        "Estimate": "zsl.model:Estimate",
        "Queried": "zsl.model:Queried",
        "Chance": "zsl.baselines:Chance",
        "NearestExample": "zsl.baselines:NearestExample",
        "Supervised": "zsl.baselines:Supervised",
        "Distances": "zsl.baselines:ExampleDistances",
        "variants.LinearSensor": "zsl.variants.sensors:LinearSensor",
        "variants.GaussianSensor": "zsl.variants.sensors:GaussianSensor",
        "variants.DirectionSensor": "zsl.variants.sensors:DirectionSensor",
        "variants.SeenScores": "zsl.variants.scores:SeenScores",
        "variants.Gate": "zsl.variants.calibration:Gate",
        "variants.MixtureRatio": "zsl.variants.coupling:MixtureRatio",
        "variants.ConditionalMixture": "zsl.variants.dependence:ConditionalMixture",
        "variants.ClassifierOutputs": "zsl.variants.transduction:ClassifierOutputs",
        "variants.KernelComponents": "zsl.variants.transduction:KernelComponents",
        "Balanced": "zsl.balancing:Balanced",
        "PlattScaled": "zsl.platt:PlattScaled",
        "Logistic": "zsl.logistic.classifier:Logistic",
        # The stock naive Bayes, which would otherwise make many a small model wait for skops to be imported.
        "StandardScaler": "sklearn.preprocessing:StandardScaler",
        "GaussianNB": "sklearn.naive_bayes:GaussianNB",
        "svm.CalibratedSVM": "zsl.svm.classifier:CalibratedSVM",
        "svm.KernelRidge": "zsl.svm.ridge:KernelRidge",
        "svm.HeldOut": "zsl.svm.held_out:HeldOut",
        "svm.Block": "zsl.svm.blocks:Block",
        "svm.Kernel": "zsl.svm.kernel:Kernel",
        "svm.Linear": "zsl.svm.kernel:Linear",
        "svm.Precomputed": "zsl.svm.kernel:Precomputed",
        "features.PaperFeatures": "zsl.features.transformers:PaperFeatures",
        "features.BackboneFeatures": "zsl.features.transformers:BackboneFeatures",
        "features.Vocabulary": "zsl.features.vocabulary:Vocabulary",
        "fragments.FragmentBank": "zsl.fragments.bank:FragmentBank",
        "fragments.FragmentClass": "zsl.fragments.classes:FragmentClass",
        "fragments.Recognizer": "zsl.fragments.classes:Recognizer",
        "fragments.Donor": "zsl.fragments.classes:Donor",
        "fragments.Donors": "zsl.fragments.donors:Donors",
        "fragments.Familiar": "zsl.fragments.familiar:Familiar",
        "fragments.Fragments": "zsl.fragments.matching:Fragments",
        "fragments.Frame": "zsl.fragments.frame:Frame",
        "fragments.Mapped": "zsl.fragments.frame:Mapped",
        "fragments.Whitening": "zsl.fragments.whitening:Whitening",
        "fragments.Grey": "zsl.fragments.maps:Grey",
        "fragments.Gradients": "zsl.fragments.maps:Gradients",
        "fragments.Tokens": "zsl.fragments.maps:Tokens",
        "fragments.Detector": "zsl.fragments.detector:Detector",
        "fragments.Objectness": "zsl.fragments.objectness:Objectness",
        "fragments.Layouts": "zsl.fragments.objectness:Layouts",
        "fragments.Nearest": "zsl.fragments.baselines:Nearest",
    }
)
