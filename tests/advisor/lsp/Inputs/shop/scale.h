static inline int scaled(int amount) { return amount * 3; }
