#ifndef STOCK_H_
#define STOCK_H_

struct Article {
  char code[16];
  char title[64];
  int quantity;
  int minimum;
  double price;
};

class Stock {
public:
  explicit Stock(int size);
  ~Stock();
  Stock(const Stock &) = delete;
  Stock &operator=(const Stock &) = delete;

  Article &Get(int index) { return articles_[index]; }
  void Sell(int index);
  long Shortfall(int extra) const;

private:
  Article *articles_;
  int size_;
};

#endif
