#include "stock.h"

#include <cstring>

Stock::Stock(int size) : articles_(new Article[size]()), size_(size) {
  for (int i = 0; i < size; i++) {
    std::strcpy(articles_[i].title, i % 2 ? "bolt" : "nut");
    articles_[i].quantity = i * 7 % 100;
    articles_[i].minimum = i % 40;
  }
}

Stock::~Stock() { delete[] articles_; }

void Stock::Sell(int index) { Get(index).quantity--; }
