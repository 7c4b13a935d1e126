"""What an export must carry, so that it passes no budget that its report did not."""

from ..model import TOPICS, Evidence, Profile, Topic
from ..model.runs import has_plain_runs
from . import figures
from .findings import SEVERITIES, findings
from .runs import run_statistics, run_times_us, sample_count
from .tensors import by_tensor
from .view import as_measured


def evidence(profile: Profile) -> Evidence:
    profile = as_measured(profile)
    severities = [finding.severity for finding in findings(profile)]
    if exported := profile.provenance.exported:
        severities += [level for level in SEVERITIES if level == exported.finding]
    samples = sample_count(profile)
    # With plain runs, the latency is not that of the runs that the layers are of.
    outside = None
    if samples > 1 and not has_plain_runs(profile.run_table):
        from .noise.spread import outside_us

        outside = outside_us(profile)
    estimated = "latency_us" in profile.traits.estimates
    outputs = () if profile.traits.omits_outputs else profile.outputs
    return Evidence(
        layers=profile.layers.height,
        latency_us=None if estimated else profile.latency_us,
        estimated_latency_us=profile.latency_us if estimated else None,
        output_cosine=min((output.cosine for output in outputs), default=None),
        finding=min(severities, key=SEVERITIES.index, default=None),
        unproven=_unproven(profile),
        derived=tuple(sorted(profile.traits.derived)),
        samples=samples if samples > 1 else None,
        outside_low_us=outside and outside[0],
        outside_middle_us=outside and outside[1],
        runs_us={} if len(run_times_us(profile)) == 1 else run_statistics(profile),
    )


def _unproven(profile: Profile) -> tuple[Topic, ...]:
    topics = set(profile.unproven)
    time, cosine = figures.inference_time(profile), figures.lowest_cosine(profile)
    # Without any figure, the rows alone give no pass either. Unknown placement looks like none.
    if time.value is not None and not time.is_closed:
        topics.add("time")
    if not figures.fallbacks(profile).is_closed:
        topics.add("placement")
    # The layers lack the cosines inside fused layers, and the export the outputs without a figure.
    hides_rows = by_tensor(profile).layers["cosine"].min() != profile.layers["cosine"].min()
    if (cosine.value is not None and not cosine.is_closed) or hides_rows or profile.invalid_outputs:
        topics.add("accuracy")
    if profile.ram_bounds and profile.ram_bounds.lacks_buffers:
        topics.add("memory")
    if profile.partial:
        topics.add("findings")
    return tuple(topic for topic in TOPICS if topic in topics)
