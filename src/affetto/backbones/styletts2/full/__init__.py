"""The parts of StyleTTS 2 that Kokoro lacks."""
