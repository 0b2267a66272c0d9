"""A vision-language model of the SmolVLM (Idefics3) family, with its LoRA adapter."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import torch
import transformers
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from PIL import Image
from safetensors.torch import load, save
from torch import Tensor

from gravida.errors import InputError

MOST_TOKENS = 128
RANK = 8
_LAYERS = ["q_proj", "v_proj", "o_proj", "down_proj"]
_PROMPT = "<the prompt>"


class Writer:
    """`base` is a folder or a name on Hugging Face. A cached model is used without going online."""

    def __init__(self, base: str) -> None:
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.processor, self.model = _load(base, local_files_only=True)
        except (OSError, ValueError):
            try:
                self.processor, self.model = _load(base, local_files_only=False)
            except (OSError, ValueError):
                raise InputError(
                    f"The language model {base} could not be loaded. Without internet, copy its "
                    "folder to this machine and set GRAVIDA_BASE_MODEL to that folder."
                ) from None
        self.model.requires_grad_(False)
        self.text = self.model.model.text_model
        self.end: int = self.processor.tokenizer.convert_tokens_to_ids("<end_of_utterance>")
        self._closing = self._chat(picture=False)[1]

    def add_adapter(self, weights: bytes | None = None, *, rank: int = RANK) -> None:
        """A new adapter changes nothing until it is trained."""
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=_LAYERS)
        inject_adapter_in_model(config, self.text)
        if weights is None:
            return
        stored = {
            name.replace(".weight", ".default.weight"): value
            for name, value in load(weights).items()
        }
        shapes = {name: value.shape for name, value in self.text.named_parameters()}
        if {name: shapes[name] for name in shapes if "lora_" in name} != {
            name: value.shape for name, value in stored.items()
        }:
            raise InputError("The adapter was trained on another language model than this one.")
        self.text.load_state_dict(stored, strict=False)

    def adapter(self) -> bytes:
        weights = get_peft_model_state_dict(self.text, save_embedding_layers=False)
        return save({name: value.detach().bfloat16() for name, value in weights.items()})

    @torch.no_grad()
    def opening(self, jpeg: bytes | None) -> Tensor:
        """(tokens, width): the chat up to the prompt, with the picture's features as one tile."""
        text = self._chat(picture=jpeg is not None)[0]
        if jpeg is None:
            return self.embed(self._tokens(text))
        picture = Image.open(BytesIO(jpeg)).convert("RGB")
        side = self.model.config.vision_config.image_size
        given = self.processor(
            text=text,
            images=[picture],
            do_image_splitting=False,
            size={"longest_edge": side},
            return_tensors="pt",
        )
        tokens = given["input_ids"][0]
        seen = self.model.model.get_image_features(given["pixel_values"], return_dict=True)
        embedded = self.embed(tokens.tolist())
        embedded[tokens == self.model.config.image_token_id] = seen.pooler_output[0]
        return embedded

    def question(self, prompt: str) -> list[int]:
        return self._tokens(prompt + self._closing)

    def answer(self, summary: str) -> list[int]:
        return [*self._tokens(f" {summary}"), self.end]

    def embed(self, tokens: Sequence[int]) -> Tensor:
        embedded: Tensor = self.text.get_input_embeddings()(torch.tensor(tokens))
        return embedded

    @torch.no_grad()
    def write(self, openings: Sequence[Tensor], prompts: Sequence[str]) -> list[str]:
        """Greedy, so the same record gives the same words. A summary that never ends is empty."""
        rows = [
            torch.cat([opening, self.embed(self.question(prompt))])
            for opening, prompt in zip(openings, prompts, strict=True)
        ]
        pad = torch.nn.utils.rnn.pad_sequence
        present = [torch.ones(len(row), dtype=torch.long) for row in rows]
        written = self.model.generate(
            inputs_embeds=pad(rows, batch_first=True, padding_side="left"),
            attention_mask=pad(present, batch_first=True, padding_side="left"),
            max_new_tokens=MOST_TOKENS,
            do_sample=False,
            eos_token_id=self.end,
            pad_token_id=self.end,
        )
        return [
            self.processor.tokenizer.decode(row[: row.index(self.end)]).strip()
            if self.end in row
            else ""
            for row in written.tolist()
        ]

    def _tokens(self, text: str) -> list[int]:
        return list(self.processor.tokenizer.encode(text, add_special_tokens=False))

    def _chat(self, *, picture: bool) -> tuple[str, str]:
        content = [*[{"type": "image"}] * picture, {"type": "text", "text": _PROMPT}]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        before, _, after = chat.partition(_PROMPT)
        return before, after


def _load(base: str, *, local_files_only: bool) -> tuple[Any, Any]:
    # Without these instructions bfloat16 is emulated, and several times slower than float32.
    native = torch.cpu._is_avx512_bf16_supported()
    processor = transformers.AutoProcessor.from_pretrained(  # type: ignore[no-untyped-call]
        base, local_files_only=local_files_only
    )
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        base,
        dtype=torch.bfloat16 if native else torch.float32,
        use_safetensors=True,
        local_files_only=local_files_only,
    )
    return processor, model
