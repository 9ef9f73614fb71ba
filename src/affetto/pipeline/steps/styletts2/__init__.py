"""The steps that differ for StyleTTS 2."""
