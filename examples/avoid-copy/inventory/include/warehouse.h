#pragma once

#include "pricing.h"

#include <map>

class Warehouse {
public:
  void receive(const std::string &code, Article article);
  long value(const Pricing &pricing) const;

private:
  std::map<std::string, Article> articles;
};
