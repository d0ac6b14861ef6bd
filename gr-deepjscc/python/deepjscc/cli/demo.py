"""`deepjscc demo`: a built-in photograph through a flowgraph, shown beside what arrived."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deepjscc.cli.outputs import Staging
from deepjscc.cli.transfer import Transfer
from deepjscc.cli.transfer_table import describe_channel, summary_rows
from relay_models.bundled import DEFAULT_MODEL
from relay_models.errors import InputError
from relay_sim.commands import options
from relay_sim.commands.printing import print_json, print_table

if TYPE_CHECKING:
    from deepjscc.blocks import Received


def demo(
    picture: Annotated[str, typer.Argument(help="The name of a built-in photograph.")] = "astronaut",
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="The side-by-side picture.")] = Path("runs/demo.png"),
    model: options.ModelOption = DEFAULT_MODEL,
    sr_db: options.SrOption = options.DEFAULT_LINK.sr_db,
    rd_db: options.RdOption = options.DEFAULT_LINK.rd_db,
    sd_db: options.SdOption = options.DEFAULT_LINK.sd_db,
    power_db: options.PowerOption = options.DEFAULT_LINK.ps_db,
    alpha: options.AlphaOption = None,
    seed: options.SeedOption = 0,
    plugin: options.PluginOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Send a built-in photograph, and show what arrives.

    It runs a GNU Radio flowgraph on a simulated channel, and writes the two pictures side by side.
    """
    from deepjscc.cli.comparison import side_by_side
    from relay_models.pictures import write_picture
    from relay_models.samples import sample_path

    transfer = Transfer(model, plugin, options.link_from(sr_db, rd_db, sd_db, power_db), alpha, seed)
    source = sample_path(picture)
    if out.suffix.lower() != ".png":
        raise InputError(f"--out must name a .png file, not {out}")
    arrived: list[Received] = []
    with Staging(out.parent, [out.name], [source, *transfer.files]) as staging:
        report = transfer.run([source], arrived.append)
        [received], [row] = arrived, report["pictures"]
        assert received.sent is not None
        resized = "resized to " if received.resized_from else ""
        verdict = f" as {received.verdict}" if received.verdict else ""
        panels = [
            (f"Sent: {picture}, {resized}{row['width']} x {row['height']}", received.sent),
            (f"Received{verdict}: PSNR {received.psnr_db:.2f} dB, SSIM {received.ssim:.4f}", received.pixels),
        ]
        footer = f"{Path(report['model']).name}, {row['symbols']:,} symbols. {describe_channel(report)}"
        with staging.file(out.name) as path:
            write_picture(path, side_by_side(panels, footer))
    row["output"] = str(out)
    if as_json:
        print_json(report)
    else:
        size = f"{picture}, {row['width']} x {row['height']}"
        print_table([("Picture", size), *summary_rows(report), ("Written to", str(out))])
