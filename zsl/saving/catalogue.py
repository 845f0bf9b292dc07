"""Every class of this package that a model file may hold.

A name on the left is part of the file format and never changes. When a class moves, change the right side.
"""

from __future__ import annotations

from graphs.storage import NETWORKS, Entry
from zsl.saving.variants import estimator_state

MODELS = NETWORKS.extended(
    {
        "AttributeTable": "zsl.table.table:AttributeTable",
        "Scale": "zsl.table.cells:Scale",
        "Task": "zsl.task:Task",
        "DAP": Entry("zsl.estimators:DAP", estimator_state),
        "IAP": Entry("zsl.estimators:IAP", estimator_state),
        "AbsentVariant": "zsl.saving.variants:AbsentVariant",
        "PlattScaled": "zsl.platt:PlattScaled",
        "Logistic": "zsl.logistic.classifier:Logistic",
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
        "fragments.Detector": "zsl.fragments.sensors:Detector",
        "fragments.Objectness": "zsl.fragments.sensors:Objectness",
        "fragments.Nearest": "zsl.fragments.baselines:Nearest",
    }
)
