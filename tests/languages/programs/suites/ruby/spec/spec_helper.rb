require 'cart'
