"""`planesight doctor`."""

from .console import fail, progress_bar, say
from .options import Device, DeviceOption, ModelOption


def doctor(model: ModelOption = None, device: DeviceOption = Device.auto) -> None:
    """Check the installation, by really running the detector."""
    with progress_bar() as progress:
        from .. import diagnosis

        found = diagnosis.doctor(model=model, device=device.value, progress=progress)
    rows = {
        "Python": found.python,
        "System": found.system,
        **found.libraries,
        "Model": found.model and f"{found.model}, scores from {found.threshold:g}",
        "Search": found.retriever,
        "Device": found.device,
        "Not the GPU": found.why_not_gpu,
    }
    for name, value in rows.items():
        if value:
            say(f"{name:<12} {value}")
    if found.failures:
        fail(found.failures)
    say("Ready to detect aircraft.")
