"""Fine-tuning all of StyleTTS 2."""
