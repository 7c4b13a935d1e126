"""The statements of a report that analysis acts on. `Profile.facts` is only shown."""

from dataclasses import dataclass

from .chip import Chip


@dataclass(frozen=True)
class Stated:
    """None, or an empty value, where the report does not say."""

    device: str | None = None
    #: The shipped chip that the device is.
    chip: Chip | None = None
    cpu_clock_hz: float | None = None
    npu_clock_hz: float | None = None
    #: The int8 MACs that one core of the NPU could do in a second, at the clock that it ran at.
    core_macs_per_s: float | None = None
    #: The compiler's settings for the memories of the device.
    memory_settings: tuple[str, ...] = ()
    threads: int | None = None
    has_random_inputs: bool = False
    #: Whether the model had to share its CPU while it was timed.
    was_busy: bool = False
    #: Whether `tune` has chosen this build.
    is_best: bool = False
    #: How this build misses the goal of `tune`, in a few words.
    missed_target: str | None = None
    #: For outputs of one or two values: their cosine if the samples were closer calls.
    close_call_cosine: float | None = None
    #: Whether the RAM is that of a whole process, with its runtime, on the machine that measured.
    ram_is_of_process: bool = False

    #: A figure from the user's table, its heading there, and whether lower is better.
    score: float | None = None
    score_label: str | None = None
    score_is_cost: bool = False

    #: Totals for the whole model, which need not be the sums of its layers.
    macs: float | None = None
    weights_bytes: int | None = None

    #: Parts of the latency: the accelerator's own work, the remote call to it, and the time
    #: before and after the runtime executes the nodes.
    accelerator_us: float | None = None
    remote_call_us: float | None = None
    outside_executor_us: float | None = None
    #: From the first layer's start to the last one's end, in a report without a latency.
    span_us: float | None = None
    #: How much longer a run takes with the profiler than without it.
    profiler_overhead_pct: float | None = None

    prompt_tokens: int | None = None
    time_to_first_token_us: float | None = None
    tokens_per_second: float | None = None

    #: Into how many subgraphs the accelerator's work is split.
    subgraphs: int | None = None
    #: The tool's reason for a fallback, where it names no layer.
    fallback_reason: str | None = None
    #: The weights in which the build found outliers.
    outlier_weights: tuple[str, ...] = ()
    #: By how much the arena was too small when the model failed to start.
    arena_missing_bytes: int | None = None
    #: Why else the model failed to start or to run, and what to do about that.
    load_error: str | None = None
    load_fix: str | None = None
    #: The kernels whose arena a log has measured.
    kernels: str | None = None
    #: In how many separate pieces the activations lie.
    activation_segments: int | None = None
