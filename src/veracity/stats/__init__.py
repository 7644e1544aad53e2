"""A formula's terms tested over time, with controls, robustness and power. Start at effect.py."""
