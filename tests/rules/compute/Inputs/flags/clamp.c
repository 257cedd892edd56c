int clamp(int value) { return value > 255 ? value & 255 : value * 3; }
