"""Checkpoints in the format of the `matcha-tts` package."""

from pathlib import Path

import torch

from affetto.backbones.matcha.model import Matcha
from affetto.backbones.matcha.settings import Architecture, MatchaConfig
from affetto.errors import AffettoError
from affetto.weights import assign, read_pickled, renamed

NAMES = [
    (r"^spk_emb\.weight", "speakers"),
    (r"^encoder\.emb\.", "encoder.embedding."),
    (r"prenet\.(conv|norm)_layers", r"prenet.\1s"),
    (r"prenet\.proj", "prenet.output"),
    (r"encoder\.attn_layers\.(\d+)\.conv_", r"layers.\1.to_"),
    (r"encoder\.ffn_layers\.(\d+)\.conv_1", r"layers.\1.widen"),
    (r"encoder\.ffn_layers\.(\d+)\.conv_2", r"layers.\1.narrow"),
    (r"encoder\.norm_layers_1\.(\d+)", r"layers.\1.attention_norm"),
    (r"encoder\.norm_layers_2\.(\d+)", r"layers.\1.output_norm"),
    (r"proj_m", "prior"),
    (r"^encoder\.proj_w\.(conv|norm)_1", r"durations.\1s.0"),
    (r"^encoder\.proj_w\.(conv|norm)_2", r"durations.\1s.1"),
    (r"^encoder\.proj_w\.proj", "durations.output"),
    (r"^((?:encoder|durations)\..*)gamma$", r"\1weight"),
    (r"^((?:encoder|durations)\..*)beta$", r"\1bias"),
    (r"estimator\.", ""),
    (r"time_mlp\.linear_1", "time.0"),
    (r"time_mlp\.linear_2", "time.2"),
    (r"down_blocks", "descent.up_blocks"),
    (r"up_blocks\.(\d)\.2(\.conv)?", r"exits.\1"),
    (r"up_blocks", "stages"),
    (r"mid_blocks", "descent.middle"),
    (r"(stages|middle)\.(\d+)\.0\.", r"\1.\2."),
    (r"(stages|middle)\.(\d+)\.1\.0\.", r"\1.\2.transformer."),
    (r"block1", "first"),
    (r"block2", "second"),
    (r"final_block", "final"),
    (r"final_proj", "output"),
    (r"block\.0", "conv"),
    (r"block\.1", "norm"),
    (r"mlp\.1", "condition"),
    (r"res_conv", "shortcut"),
    (r"norm1", "attention_norm"),
    (r"norm3", "feed_norm"),
    (r"attn1\.", ""),
    (r"to_q", "query"),
    (r"to_k", "key"),
    (r"to_v", "value"),
    (r"to_o(ut\.0)?", "mix"),
    (r"ff\.net\.0\.proj", "widen"),
    (r"ff\.net\.0\.", "log_"),
    (r"ff\.net\.2", "narrow"),
]

# The order of VITS's file lists, which the VCTK checkpoint's own are named after. One row is spare.
VCTK_SPEAKERS = """
267 330 285 234 311 246 363 259 270 251 278 374 306 292 247 362 284 310 339 318 266 343 307 293 250
279 258 271 326 227 302 255 274 351 323 230 281 238 334 263 275 254 297 226 303 262 347 288 239 335
231 314 280 243 305 252 273 228 299 245 360 237 312 286 333 264 341 229 298 272 253 376 304 265 340
236 313 287 244 361 249 260 345 282 233 316 241 268 364 277 256 301 295 240 269 283 232 317 336 248
261 225 300 329 294 257 276 308
"""
SPEAKERS = {
    "matcha_vctk": [f"p{number}" for number in VCTK_SPEAKERS.split()],
    "matcha_ljspeech": ["lj"],
}


def load_published(path: Path, name: str = "") -> Matcha:
    """A checkpoint of the published size. A row that `name` does not account for is `row N`."""
    tensors = renamed(read_pickled(path, "state_dict"), NAMES)
    if not {"mel_mean", "mel_std"} <= tensors.keys():
        raise AffettoError(
            f"{path} has no mel_mean and mel_std. Use a whole Matcha-TTS checkpoint."
        )
    rows, channels = tensors.setdefault("speakers", torch.empty(1, 0)).shape  # LJSpeech has none
    known = SPEAKERS.get(name, [])
    config = MatchaConfig(
        architecture=Architecture(speaker_channels=channels),
        speakers=[*known, *(f"row {row}" for row in range(len(known), rows))],
        mel_mean=float(tensors.pop("mel_mean")),
        mel_std=float(tensors.pop("mel_std")),
    )
    model = Matcha(config)
    assign(model, tensors, path)
    return model.eval()
