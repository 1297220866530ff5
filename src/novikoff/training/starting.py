"""A learner at the start of its run, with all that its settings leave to the data decided."""

from novikoff.base.settings import Settings
from novikoff.linear.groups import groups_shown_by
from novikoff.model.columns.table import TableColumns
from novikoff.training.learner import Learner
from novikoff.training.sources import RowSource
from novikoff.training.variants import VARIANTS


def new_learner(settings: Settings, source: RowSource, columns: TableColumns) -> Learner:
    variant = VARIANTS[settings.algorithm]
    moments = None
    groups = columns.groups
    if variant.needs_moments(settings):
        moments = source.moments()
        if not groups and moments.entries_per_row < 0.1 * source.width:  # which spares most tables the look
            groups = source.on_sample(lambda samples: groups_shown_by(samples.X))
    learner = variant(settings, source.classes, source.width, moments, source.is_sparse, groups)
    learner.take_in_weights(source.rows, source.mean_weight)
    learner.look_at(source.on_sample, columns)
    return learner
